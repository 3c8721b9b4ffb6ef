import { TokenCreated } from "../../../libs/contracts/index.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import type { View } from "../../../libs/server/event-store/views.js";
import { decideEnable, decideSetAdmin } from "./account-decisions.js";
import { decideCreateAccount } from "./decisions.js";
import { findAccount, findCaller, findTokenId } from "./lookups.js";
import { isNarrowed } from "./permissions.js";
import { ACCOUNTS, type AccessStore } from "./projection.js";
import { type NewToken, newToken } from "./secrets.js";
import type { AccessDatabase, AccessTables } from "./tables.js";

const ADMIN = "admin";

/**
 * Returns `known` if it is a permanent token of `admin`, and otherwise a new token. Creates the account if needed. A
 * restart does not undo a demotion, and a disabled `admin` gets no token that works.
 */
export function ensureAdminToken(store: AccessStore, known = ""): Promise<string> {
  const token = newToken();
  return store.systemCommand(ACCOUNTS, async (session) => {
    if ((await findAccount(session.trx, ADMIN))?.disabled_at) return known || token.secret;
    if (await isPermanentAdminToken(session.trx, known)) return known;
    await addAdminToken(session, token, "Made when the server started");
    return token.secret;
  });
}

/**
 * Registers the operator's secret as a token of `admin`. This happens only once, so a revoked token stays revoked. A new
 * secret is the operator's way back in, so it also enables `admin` and makes it an administrator again.
 */
export function adoptAdminToken(store: AccessStore, secret: string): Promise<void> {
  const token = newToken(secret);
  return store.systemCommand(ACCOUNTS, async (session) => {
    if (await findTokenId(session.trx, secret)) return;
    const account = await findAccount(session.trx, ADMIN);
    if (account) await session.append(...decideEnable(account), ...decideSetAdmin(account, true, []));
    await addAdminToken(session, token, "Given in MUSTER_ADMIN_TOKEN");
  });
}

async function addAdminToken(
  { trx, append }: Session<AccessTables, View>,
  token: NewToken,
  note: string,
): Promise<void> {
  if (!(await findAccount(trx, ADMIN))) {
    await append(...decideCreateAccount({ name: ADMIN, kind: "person", admin: true }, undefined));
  }
  await append({ $case: "token_created", value: TokenCreated.create({ token_id: token.id, account: ADMIN, note }) });
  await trx.insertInto("token_hashes").values({ hash: token.hash, token_id: token.id }).execute();
}

async function isPermanentAdminToken(db: AccessDatabase, secret: string): Promise<boolean> {
  const caller = await findCaller(db, (await findTokenId(db, secret)) ?? "");
  if (caller?.account.name !== ADMIN) return false;
  return !isNarrowed(caller.token) && !caller.token.revoked_at && !caller.token.expires_at;
}
