import { type AccessServiceDefinition, CreateAccountResponse } from "../../../libs/contracts/index.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import { selectPage } from "../../../libs/server/sql/select-page.js";
import { decideCreateAccount } from "./decisions.js";
import { findAccount, requireAccount } from "./lookups.js";
import { ACCOUNTS, type AccessStore } from "./projection.js";
import { ACCOUNT_COLUMNS } from "./tables.js";

type AccountHandlers = Pick<Handlers<typeof AccessServiceDefinition>, "createAccount" | "listAccounts">;

export function accountHandlers(store: AccessStore): AccountHandlers {
  return {
    createAccount: (request, call) =>
      store.command(
        call,
        CreateAccountResponse,
        async ({ trx, append }) => {
          await append(...decideCreateAccount(request, await findAccount(trx, request.name)));
          return { account: await requireAccount(trx, request.name) };
        },
        { stream: ACCOUNTS },
      ),

    listAccounts: async (request) => {
      const query = store.db.selectFrom("accounts").select(ACCOUNT_COLUMNS);
      const { page, next_page_token } = await selectPage(query, request, { by: "name_key" });
      return { accounts: page, next_page_token };
    },
  };
}
