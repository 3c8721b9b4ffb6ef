import type { EventBody } from "../../../libs/contracts/event-body.js";
import {
  type AccessServiceDefinition,
  type Account,
  CreateAccountResponse,
  DisableAccountResponse,
  EnableAccountResponse,
  SetAccountEmailResponse,
  SetAdminResponse,
} from "../../../libs/contracts/index.js";
import type { Codec } from "../../../libs/contracts/service-definition.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import { selectPage } from "../../../libs/server/sql/select-page.js";
import { decideDisable, decideEnable, decideSetAdmin, decideSetEmail, emailArgument } from "./account-decisions.js";
import { decideCreateAccount } from "./decisions.js";
import { adminOf, findAccount, findAccountByEmail, findAdmins, requireAccount } from "./lookups.js";
import { ACCOUNTS, type AccessStore } from "./projection.js";
import { ACCOUNT_COLUMNS, type AccessDatabase, type AccountRow } from "./tables.js";

type AccountHandlers = Pick<
  Handlers<typeof AccessServiceDefinition>,
  "createAccount" | "listAccounts" | "disableAccount" | "enableAccount" | "setAdmin" | "setAccountEmail"
>;

type AccountResponse = { account: Account | undefined };

/** @param enforce Ends the claims that a change has left without a right. */
export function accountHandlers(store: AccessStore, enforce: () => Promise<void>): AccountHandlers {
  /** Appends the events that `decide` returns, and responds with the account as it is then. */
  const change = (
    call: Call,
    codec: Codec<AccountResponse>,
    name: string,
    decide: (db: AccessDatabase) => Promise<EventBody[]>,
  ): Promise<AccountResponse> =>
    store.command(
      call,
      codec,
      async ({ trx, append }) => {
        await adminOf(trx, call);
        await append(...(await decide(trx)));
        return { account: describeAccount(await requireAccount(trx, name)) };
      },
      { stream: ACCOUNTS },
    );

  return {
    createAccount: (request, call) =>
      change(call, CreateAccountResponse, request.name, async (db) =>
        decideCreateAccount(request, await findAccount(db, request.name)),
      ),

    listAccounts: async (request) => {
      const query = store.db.selectFrom("accounts").select(ACCOUNT_COLUMNS);
      const { page, next_page_token } = await selectPage(query, request, { by: "name_key" });
      return { accounts: page.map(describeAccount), next_page_token };
    },

    disableAccount: ({ account }, call) =>
      change(call, DisableAccountResponse, account, async (db) =>
        decideDisable(await requireAccount(db, account), await findAdmins(db)),
      ).finally(enforce),

    enableAccount: ({ account }, call) =>
      change(call, EnableAccountResponse, account, async (db) => decideEnable(await requireAccount(db, account))),

    setAdmin: ({ account, admin }, call) =>
      change(call, SetAdminResponse, account, async (db) =>
        decideSetAdmin(await requireAccount(db, account), admin, await findAdmins(db)),
      ).finally(enforce),

    setAccountEmail: (request, call) =>
      change(call, SetAccountEmailResponse, request.account, async (db) => {
        const email = emailArgument(request.email);
        const holder = email ? await findAccountByEmail(db, email) : undefined;
        return decideSetEmail(await requireAccount(db, request.account), email, holder);
      }),
  };
}

export function describeAccount({ name, kind, admin, created_at, disabled_at, email }: AccountRow): Account {
  return { name, kind, admin, created_at, disabled_at: disabled_at || undefined, email: email || undefined };
}
