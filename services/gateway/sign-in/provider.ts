import { createHash } from "node:crypto";
import type { Configuration, CustomFetch } from "openid-client";
import type { Logger } from "pino";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { SingleSignOnConfig } from "../../../libs/server/config/single-sign-on.js";
import { outboundFetch } from "../../../libs/server/outbound-fetch.js";

/** Who the provider says has signed in. */
export interface Identity {
  readonly issuer: string;
  readonly subject: string;
  readonly email: string;
  readonly emailVerified: boolean;
}

const TIMEOUT_SECONDS = 10;
const DISCOVERY_MAX_AGE_MS = 10 * 60_000;

/** Most servers have no provider, so they do not load the library. */
const loadClient = (): Promise<typeof import("openid-client")> => import("openid-client");

/**
 * An OpenID Connect provider, used with the authorization code flow and PKCE.
 *
 * One sign-in has one secret, which only the browser that started it keeps. The state, the nonce and the PKCE verifier
 * are hashes of it. So starting stores nothing, any replica can finish, and a response is useless to another browser.
 */
export class Provider {
  #discovered: { configuration: Promise<Configuration>; at: number } | undefined;

  constructor(
    private readonly config: SingleSignOnConfig,
    private readonly clientSecret: string,
    private readonly redirectUri: string,
    private readonly logger: Logger,
  ) {}

  /** Returns the address at the provider that the browser goes to. */
  async authorizationUrl(secret: string): Promise<string> {
    const client = await loadClient();
    return client.buildAuthorizationUrl(await this.#configuration(), {
      redirect_uri: this.redirectUri,
      scope: "openid email",
      state: derive("state", secret),
      nonce: derive("nonce", secret),
      code_challenge: await client.calculatePKCECodeChallenge(derive("verifier", secret)),
      code_challenge_method: "S256",
    }).href;
  }

  /** @param response The query with which the provider sent the browser back. */
  async identify(secret: string, response: string): Promise<Identity> {
    const [client, configuration] = [await loadClient(), await this.#configuration()];
    try {
      const tokens = await client.authorizationCodeGrant(configuration, new URL(`${this.redirectUri}?${response}`), {
        expectedState: derive("state", secret),
        expectedNonce: derive("nonce", secret),
        pkceCodeVerifier: derive("verifier", secret),
      });
      const claims = tokens.claims();
      if (!claims) throw new Error("the response has no ID token");
      // The address and its flag must come from the same place.
      const { email, email_verified } =
        claims.email === undefined
          ? await client.fetchUserInfo(configuration, tokens.access_token, claims.sub)
          : claims;
      const address = typeof email === "string" ? email : "";
      return { issuer: claims.iss, subject: claims.sub, email: address, emailVerified: email_verified === true };
    } catch (error) {
      const problem = this.#logFailure(error);
      const message = `The sign-in with ${this.config.label} was refused (${problem}): try again, or tell an administrator.`;
      throw new Refusal("unauthenticated", message);
    }
  }

  /** The provider is first asked when somebody signs in, so the gateway starts while it is down. */
  #configuration(): Promise<Configuration> {
    if (this.#discovered && performance.now() - this.#discovered.at < DISCOVERY_MAX_AGE_MS)
      return this.#discovered.configuration;
    const configuration = this.#discover().catch((error: unknown) => {
      this.#discovered = undefined;
      const message = `The provider at ${this.config.issuer} cannot be used (${this.#logFailure(error)}): try again, or have single_sign_on.issuer checked.`;
      throw new Refusal("unavailable", message);
    });
    this.#discovered = { configuration, at: performance.now() };
    return configuration;
  }

  async #discover(): Promise<Configuration> {
    const client = await loadClient();
    const issuer = new URL(this.config.issuer);
    // The library would otherwise rely on TLS alone, and leave the ID token's signature unchecked.
    const execute = [client.enableNonRepudiationChecks];
    // The configuration allows http only on loopback.
    if (issuer.protocol === "http:") execute.push(client.allowInsecureRequests);
    const [inHeader, inBody] = [
      client.ClientSecretBasic(this.clientSecret),
      client.ClientSecretPost(this.clientSecret),
    ];
    const authenticate: typeof inHeader = (server, ...request) =>
      (server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") === false ? inBody : inHeader)(
        server,
        ...request,
      );
    return client.discovery(issuer, this.config.client_id, undefined, authenticate, {
      execute,
      timeout: TIMEOUT_SECONDS,
      // The library accepts undici's responses, although their types differ from those of Node's own copy of it.
      [client.customFetch]: outboundFetch as unknown as CustomFetch,
    });
  }

  /** Logs and returns a few words. The error itself is not logged, because it can hold the provider's tokens. */
  #logFailure(failure: unknown): string {
    const { error, cause, message } = failure as { error?: unknown; cause?: unknown; message: string };
    const detail = cause instanceof Error ? cause.message : message;
    const problem = typeof error === "string" ? `the provider says ${quote(error)}` : detail;
    this.logger.warn({ problem }, "a single sign-on failed");
    return problem;
  }
}

function derive(purpose: string, secret: string): string {
  return createHash("sha256").update(`${purpose} ${secret}`).digest("base64url");
}
