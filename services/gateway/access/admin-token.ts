import { TokenCreated } from "../../../libs/contracts/index.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import type { View } from "../../../libs/server/event-store/views.js";
import { decideCreateAccount } from "./decisions.js";
import { findAccount, findCaller, findTokenId } from "./lookups.js";
import { ACCOUNTS, type AccessStore } from "./projection.js";
import { isAdmin } from "./rights.js";
import { type NewToken, newToken } from "./secrets.js";
import type { AccessDatabase, AccessTables } from "./tables.js";

const ADMIN = "admin";

/** Gives `known` back if it is a lasting token of `admin`, and else a new one. Creates that account if need be. */
export function ensureAdminToken(store: AccessStore, known = ""): Promise<string> {
  const token = newToken();
  return store.systemCommand(ACCOUNTS, async (session) => {
    if (await isLastingAdminToken(session.trx, known)) return known;
    await giveToAdmin(session, token, "Made when the server started");
    return token.secret;
  });
}

/** Makes the operator's secret a token of `admin`, once. So one that has been revoked stays revoked. */
export function adoptAdminToken(store: AccessStore, secret: string): Promise<void> {
  const token = newToken(secret);
  return store.systemCommand(ACCOUNTS, async (session) => {
    if (!(await findTokenId(session.trx, secret))) await giveToAdmin(session, token, "Given in MUSTER_ADMIN_TOKEN");
  });
}

async function giveToAdmin({ trx, append }: Session<AccessTables, View>, token: NewToken, note: string): Promise<void> {
  if (!(await findAccount(trx, ADMIN))) {
    await append(...decideCreateAccount({ name: ADMIN, kind: "person", admin: true }, undefined));
  }
  await append({ $case: "token_created", value: TokenCreated.create({ token_id: token.id, account: ADMIN, note }) });
  await trx.insertInto("token_hashes").values({ hash: token.hash, token_id: token.id }).execute();
}

async function isLastingAdminToken(db: AccessDatabase, secret: string): Promise<boolean> {
  const caller = await findCaller(db, (await findTokenId(db, secret)) ?? "");
  return caller?.account.name === ADMIN && isAdmin(caller) && !caller.token.revoked_at && !caller.token.expires_at;
}
