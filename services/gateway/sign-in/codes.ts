import { invalid } from "../../../libs/contracts/arguments.js";
import type { BoardServiceDefinition } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import { decideCreateToken } from "../access/decisions.js";
import { callerOf, findCaller } from "../access/lookups.js";
import { requireValidToken } from "../access/permissions.js";
import { ACCOUNTS, type AccessStore } from "../access/projection.js";
import { hashToken, newCode, newToken } from "../access/secrets.js";
import { describeRights } from "./rights.js";
import type { SignedIn } from "./sessions.js";
import type { SignInTables } from "./tables.js";

const CODE_LIFETIME_MS = 5 * 60_000;
const BROWSER = { lifetimeMs: 7 * 24 * 3600_000, label: "board", note: "A browser, signed in to the board" };
const COMMAND_LINE = { lifetimeMs: 90 * 24 * 3600_000, label: "login", note: "A command line, from muster login" };

/** Codes are stored in the database, so that one replica can create a code and another can redeem it. */
export function signInHandlers(store: AccessStore): Handlers<typeof BoardServiceDefinition> {
  const db = store.db.withTables<SignInTables>();

  /** Returns when the code expires. */
  const storeCode = async (code: Omit<SignInTables["sign_in_codes"], "expires_at">): Promise<number> => {
    const now = Date.now();
    const expires_at = now + CODE_LIFETIME_MS;
    await db.deleteFrom("sign_in_codes").where("expires_at", "<=", now).execute();
    await db
      .insertInto("sign_in_codes")
      .values({ ...code, expires_at })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return expires_at;
  };

  return {
    async createSignInCode(_request, call) {
      const [{ account, token }, code] = [await callerOf(store.db, call), newCode()];
      const expiry = await storeCode({ hash: hashToken(code), token_id: token.id, for_command_line: false });
      const rights = await describeRights(store.db, account, token);
      return { code, expires_at: new Date(expiry).toISOString(), account: account.name, rights };
    },

    // The command line made the code and shows only its hash, so neither the link nor the browser ever holds a secret.
    async approveLogin({ code_hash }, { context: { token_id } }) {
      if (!/^[0-9a-f]{64}$/.test(code_hash)) throw invalid("code_hash", 'is not a hash: run "muster login" again');
      await storeCode({ hash: Buffer.from(code_hash, "hex"), token_id, for_command_line: true });
      return {};
    },
  };
}

/** Deletes a code, and returns a new token with the permissions of the token that created the code. */
export async function redeemCode(store: AccessStore, code: string): Promise<SignedIn> {
  const hash = hashToken(code);
  // Anyone can send a code, so a wrong one is refused before the accounts stream is locked.
  const codes = store.db.withTables<SignInTables>().selectFrom("sign_in_codes");
  const known = await codes.select(["token_id", "for_command_line"]).where("hash", "=", hash).executeTakeFirst();
  const creator = known && (await findCaller(store.db, known.token_id));
  if (!creator) throw invalidCode();

  const { lifetimeMs, label, note } = known.for_command_line ? COMMAND_LINE : BROWSER;
  const [token, account] = [newToken(), creator.account.name];
  await store.systemCommand(
    ACCOUNTS,
    async ({ trx, now, append }) => {
      const unused = trx.withTables<SignInTables>().deleteFrom("sign_in_codes").where("hash", "=", hash);
      if (!(await unused.where("expires_at", ">", now).returning("hash").executeTakeFirst())) throw invalidCode();
      const inUse = requireValidToken(await findCaller(trx, creator.token.id), now).token;
      const endsSooner = inUse.expires_at !== "" && Date.parse(inUse.expires_at) < now + lifetimeMs;
      const ttl = endsSooner ? "" : `${lifetimeMs / 1000}s`;
      await append(...decideCreateToken({ ...inUse, id: token.id, now, note, ttl }, inUse));
      await trx.insertInto("token_hashes").values({ hash: token.hash, token_id: token.id }).execute();
    },
    { actor: { account, label } },
  );
  return { token: token.secret, account, rights: await describeRights(store.db, creator.account, creator.token) };
}

function invalidCode(): Refusal {
  return new Refusal("unauthenticated", 'This sign-in link has been used or has expired: run "muster board" again.');
}
