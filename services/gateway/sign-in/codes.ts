import { randomBytes } from "node:crypto";
import type { BoardServiceDefinition } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import { decideCreateToken } from "../access/decisions.js";
import { findCaller } from "../access/lookups.js";
import { requireValidToken } from "../access/permissions.js";
import { ACCOUNTS, type AccessStore } from "../access/projection.js";
import { hashToken, newToken } from "../access/secrets.js";
import type { SignInTables } from "./tables.js";

const CODE_LIFETIME_MS = 5 * 60_000;
const SESSION_MS = 7 * 24 * 3600_000;

/** Codes are stored in the database, so that one replica can create a code and another can redeem it. */
export function signInHandlers(store: AccessStore): Handlers<typeof BoardServiceDefinition> {
  const db = store.db.withTables<SignInTables>();
  return {
    async createSignInCode(_request, { context: { token_id } }) {
      const [code, now] = [randomBytes(32).toString("base64url"), Date.now()];
      const expires_at = now + CODE_LIFETIME_MS;
      await db.deleteFrom("sign_in_codes").where("expires_at", "<=", now).execute();
      await db
        .insertInto("sign_in_codes")
        .values({ hash: hashToken(code), token_id, expires_at })
        .execute();
      return { code, expires_at: new Date(expires_at).toISOString() };
    },
  };
}

/** Deletes a code, and returns a new token with the permissions of the token that created the code. */
export async function redeemCode(store: AccessStore, code: string): Promise<string> {
  const hash = hashToken(code);
  // Anyone can send a code, so a wrong one is refused before the accounts stream is locked.
  const codes = store.db.withTables<SignInTables>().selectFrom("sign_in_codes");
  const known = await codes.select("token_id").where("hash", "=", hash).executeTakeFirst();
  const creator = known && (await findCaller(store.db, known.token_id));
  if (!creator) throw invalidCode();

  const token = newToken();
  const actor = { account: creator.account.name, label: "board" };
  await store.systemCommand(
    ACCOUNTS,
    async ({ trx, now, append }) => {
      const unused = trx.withTables<SignInTables>().deleteFrom("sign_in_codes").where("hash", "=", hash);
      if (!(await unused.where("expires_at", ">", now).returning("hash").executeTakeFirst())) throw invalidCode();
      const inUse = requireValidToken(await findCaller(trx, creator.token.id), now).token;
      const endsSooner = inUse.expires_at !== "" && Date.parse(inUse.expires_at) < now + SESSION_MS;
      const ttl = endsSooner ? "" : `${SESSION_MS / 1000}s`;
      const note = "A browser, signed in to the board";
      await append(...decideCreateToken({ ...inUse, id: token.id, now, note, ttl }, inUse));
      await trx.insertInto("token_hashes").values({ hash: token.hash, token_id: token.id }).execute();
    },
    { actor },
  );
  return token.secret;
}

function invalidCode(): Refusal {
  return new Refusal("unauthenticated", 'This sign-in link has been used or has expired: run "muster board" again.');
}
