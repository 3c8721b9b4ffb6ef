import { TokenCreated } from "../../../libs/contracts/index.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import type { View } from "../../../libs/server/event-store/views.js";
import type { NewToken } from "../access/secrets.js";
import type { AccessTables } from "../access/tables.js";

/** What every way of signing in responds with. */
export interface SignedIn {
  readonly token: string;
  readonly account: string;
  /** See `describeRights`. */
  readonly rights: string;
}

export type AccessSession = Session<AccessTables, View>;

/** Adds a token that has all of an account's rights. The caller has checked that the person is that account. */
export async function addSessionToken(
  { trx, now, append }: AccessSession,
  { id, hash }: NewToken,
  { account, note, lifetimeMs }: { account: string; note: string; lifetimeMs: number },
): Promise<void> {
  const expires_at = new Date(now + lifetimeMs).toISOString();
  await append({ $case: "token_created", value: TokenCreated.create({ token_id: id, account, note, expires_at }) });
  await trx.insertInto("token_hashes").values({ hash, token_id: id }).execute();
}
