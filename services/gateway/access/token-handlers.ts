import { z } from "zod";
import { invalid } from "../../../libs/contracts/arguments.js";
import {
  type AccessServiceDefinition,
  type CreateTokenRequest,
  CreateTokenResponse,
  RevokeTokenResponse,
  Role,
  type TokenInfo,
} from "../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../libs/contracts/paging.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import { requireEnabled } from "./account-decisions.js";
import { describeAccount } from "./account-handlers.js";
import { decideCreateToken, decideRevokeToken, mayManage, requireManaged } from "./decisions.js";
import { callerOf, findRepository, findToken, findTokenId, requireAccount } from "./lookups.js";
import { checkRepositoryName, nameKey, splitFullName } from "./names.js";
import { type Caller, isAdmin, isNarrowed, requireRole } from "./permissions.js";
import { ACCOUNTS, type AccessStore } from "./projection.js";
import { type FindActiveRun, requestedRunId, requireOwnRun } from "./run-tokens.js";
import { newToken } from "./secrets.js";
import { type AccessDatabase, TOKEN_COLUMNS, type TokenRow } from "./tables.js";

type TokenHandlers = Pick<
  Handlers<typeof AccessServiceDefinition>,
  "getCaller" | "createToken" | "listTokens" | "revokeToken"
>;

export function tokenHandlers(store: AccessStore, findActiveRun: FindActiveRun): TokenHandlers {
  const { db } = store;

  /** Runs before the accounts stream is locked, because the tracker may be slow. Every use of the token checks again. */
  const checkRun = async (request: CreateTokenRequest, runId: string, call: Call): Promise<void> => {
    const caller = await callerOf(db, call);
    const named = await visibleIds(db, caller, request.repositories);
    const [repositoryId, ...others] = named.length > 0 ? named : caller.token.repository_ids;
    if (!repositoryId || others.length > 0) throw invalid("repositories", "must name only the run's repository");
    requireOwnRun(await findActiveRun(repositoryId, runId), runId, await chooseAccount(db, caller, request.account));
  };

  return {
    getCaller: async (_request, call) => {
      const { account, token } = await callerOf(db, call);
      return { account: describeAccount(account), info: (await describeTokens(db, [token]))[0] };
    },

    createToken: async (request, call) => {
      const run_id = requestedRunId(request);
      if (run_id) await checkRun(request, run_id, call);
      const { id, secret, hash } = newToken();
      const { info } = await store.command(
        call,
        CreateTokenResponse,
        async ({ trx, now, append }) => {
          const caller = await callerOf(trx, call);
          const account = await chooseAccount(trx, caller, request.account);
          requireEnabled(await requireAccount(trx, account));
          const repository_ids = await visibleIds(trx, caller, request.repositories);
          await append(...decideCreateToken({ ...request, id, now, account, repository_ids, run_id }, caller.token));
          await trx.insertInto("token_hashes").values({ hash, token_id: id }).execute();
          // The response is stored for retries, so the secret is added only after the command.
          return { token: "", info: await describeToken(trx, id) };
        },
        { stream: ACCOUNTS },
      );
      return { token: info?.id === id ? secret : "", info };
    },

    listTokens: async (request, call) => {
      const caller = await callerOf(db, call);
      const everyone = isAdmin(caller) && request.account === "";
      const account = await chooseAccount(db, caller, request.account);
      const limit = pageLimit(request.limit);
      const rows = await db
        .selectFrom("tokens")
        .select(TOKEN_COLUMNS)
        .where("position", ">", readPageToken(request.page_token, z.int()) ?? 0)
        .$if(!everyone, (query) => query.where("account", "=", account))
        .orderBy("position")
        .$if(!isNarrowed(caller.token), (query) => query.limit(limit + 1))
        .execute();
      const managed = rows.filter((token) => mayManage(caller, token));
      const { page, next_page_token } = toPage(managed, limit, (row) => row.position);
      return { tokens: await describeTokens(db, page), next_page_token };
    },

    revokeToken: (request, call) =>
      store.command(
        call,
        RevokeTokenResponse,
        async ({ trx, append }) => {
          const id = (await findTokenId(trx, request.token)) ?? request.token;
          const token = requireManaged(await callerOf(trx, call), await findToken(trx, id));
          await append(...decideRevokeToken(token));
          return { info: await describeToken(trx, id) };
        },
        { stream: ACCOUNTS },
      ),
  };
}

async function chooseAccount(db: AccessDatabase, caller: Caller, asked: string): Promise<string> {
  if (asked === "" || nameKey(asked) === caller.account.name_key) return caller.account.name;
  if (isAdmin(caller)) return (await requireAccount(db, asked)).name;
  const message = "Only an administrator may handle another account's tokens: leave account out for your own.";
  throw new Refusal("permission_denied", message, { field: "account" });
}

async function visibleIds(db: AccessDatabase, caller: Caller, names: readonly string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const name of new Map(names.map((name) => [nameKey(name), name])).values()) {
    checkRepositoryName(splitFullName(name));
    ids.push(requireRole(caller, await findRepository(db, name), Role.ROLE_READ).id);
  }
  return ids;
}

async function describeToken(db: AccessDatabase, id: string): Promise<TokenInfo | undefined> {
  const token = await findToken(db, id);
  return token && (await describeTokens(db, [token]))[0];
}

async function describeTokens(db: AccessDatabase, tokens: readonly TokenRow[]): Promise<TokenInfo[]> {
  const ids = tokens.flatMap(({ repository_ids }) => repository_ids);
  const repositories = await db
    .selectFrom("repositories")
    .select(["id", "full_name"])
    .where((row) => row("id", "=", row.fn.any(row.val(ids))))
    .execute();
  const names = new Map(repositories.map(({ id, full_name }) => [id, full_name]));
  return tokens.map((token) => ({
    ...token,
    run_id: token.run_id || undefined,
    repositories: token.repository_ids.map((id) => names.get(id) ?? id),
  }));
}
