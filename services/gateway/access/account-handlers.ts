import { z } from "zod";
import { type AccessServiceDefinition, CreateAccountResponse } from "../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../libs/contracts/paging.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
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
      const limit = pageLimit(request.limit);
      const rows = await store.db
        .selectFrom("accounts")
        .select(ACCOUNT_COLUMNS)
        .where("name_key", ">", readPageToken(request.page_token, z.string()) ?? "")
        .orderBy("name_key")
        .limit(limit + 1)
        .execute();
      const { page, next_page_token } = toPage(rows, limit, (row) => row.name_key);
      return { accounts: page, next_page_token };
    },
  };
}
