import { Refusal } from "../../../libs/contracts/refusal.js";
import type { SingleSignOnConfig } from "../../../libs/server/config/single-sign-on.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { findAccount, findAccountByEmail, findRepository, requireAccount } from "../access/lookups.js";
import { identityKey } from "../access/names.js";
import { ACCOUNTS, type AccessStore } from "../access/projection.js";
import { hashToken, newCode, newToken } from "../access/secrets.js";
import { ACCOUNT_COLUMNS } from "../access/tables.js";
import { grantRole } from "./grant-role.js";
import { type Identity, Provider } from "./provider.js";
import { describeRights } from "./rights.js";
import { type AccessSession, addSessionToken, type SignedIn } from "./sessions.js";
import { decideSignOn, requireVerifiedEmail } from "./sign-on-decisions.js";
import type { SignInTables } from "./tables.js";

export const CALLBACK_PATH = "/sign-in/callback";

/** Far longer than any provider's code lasts. */
const REMEMBER_MS = 24 * 3600_000;
const ACTOR = { account: "", label: "single sign-on" };

/** Turns an identity that the provider vouches for into a token of an account. */
export class SingleSignOn {
  /** Returns undefined if the configuration names no provider. */
  static open(context: ServiceContext, store: AccessStore): SingleSignOn | undefined {
    const { config, env, settings, logger } = context;
    if (!config.single_sign_on) return undefined;
    const variable = config.single_sign_on.client_secret_env;
    const secret = env[variable]?.trim();
    if (!secret) throw new Refusal("invalid_argument", `single_sign_on needs the client's secret: set ${variable}.`);
    if (!settings.publicUrl) {
      const message = "single_sign_on needs the address at which browsers reach Muster: set MUSTER_PUBLIC_URL.";
      throw new Refusal("invalid_argument", message);
    }
    const provider = new Provider(config.single_sign_on, secret, settings.publicUrl + CALLBACK_PATH, logger);
    return new SingleSignOn(config.single_sign_on, settings.publicUrl, provider, store, context);
  }

  private constructor(
    readonly config: SingleSignOnConfig,
    readonly publicUrl: string,
    private readonly provider: Provider,
    private readonly store: AccessStore,
    private readonly context: ServiceContext,
  ) {}

  /** The browser keeps `secret`, and goes to `url`. */
  async start(): Promise<{ url: string; secret: string }> {
    const secret = newCode();
    return { url: await this.provider.authorizationUrl(secret), secret };
  }

  async finish(secret: string, response: string): Promise<SignedIn> {
    const identity = await this.provider.identify(secret, response);
    const token = newToken();
    const { account, isNew } = await this.store.systemCommand(
      ACCOUNTS,
      async (session) => {
        await spend(session, secret);
        const chosen = await this.#chooseAccount(session, identity);
        const note = `Signed in with ${this.config.label}`;
        await addSessionToken(session, token, { account: chosen.account, note, lifetimeMs: this.config.session });
        return chosen;
      },
      { actor: ACTOR },
    );
    if (isNew) await this.#grantFirstRoles(account);
    const { db } = this.store;
    return { token: token.secret, account, rights: await describeRights(db, await requireAccount(db, account)) };
  }

  async #chooseAccount(session: AccessSession, identity: Identity): Promise<{ account: string; isNew: boolean }> {
    const { trx } = session;
    const email = requireVerifiedEmail(identity);
    const accounts = trx.selectFrom("accounts").select(ACCOUNT_COLUMNS);
    const linked = await accounts.where("identity", "=", identityKey(identity)).executeTakeFirst();
    const byEmail = await findAccountByEmail(trx, email);
    const { events, ...chosen } = decideSignOn(identity, { linked, byEmail }, this.config.allowed_domains);
    if (chosen.isNew && (await findAccount(trx, email)))
      throw new Refusal("unauthenticated", `The account ${email} has another address now: ask an administrator.`);
    await session.append(...events);
    return chosen;
  }

  async #grantFirstRoles(account: string): Promise<void> {
    for (const [name, role] of Object.entries(this.config.roles)) {
      const repository = await findRepository(this.store.db, name);
      if (repository) await grantRole(this.store, repository, { account, role }, ACTOR);
      else
        this.context.logger.warn({ repository: name }, "single_sign_on.roles names a repository that does not exist");
    }
  }
}

/** A provider must refuse a code the second time. This refuses it even if the provider does not. */
async function spend({ trx, now }: AccessSession, secret: string): Promise<void> {
  const db = trx.withTables<SignInTables>();
  await db
    .deleteFrom("finished_sign_ons")
    .where("time", "<", now - REMEMBER_MS)
    .execute();
  const inserted = await db
    .insertInto("finished_sign_ons")
    .values({ hash: hashToken(secret), time: now })
    .onConflict((conflict) => conflict.doNothing())
    .returning("time")
    .executeTakeFirst();
  if (!inserted) throw new Refusal("unauthenticated", "This sign-in has been used: sign in again.");
}
