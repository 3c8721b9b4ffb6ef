import { createAppAuth } from "@octokit/auth-app";
import { request } from "@octokit/request";
import { z } from "zod";
import type { GithubAppConfig } from "../config/apps.js";
import { type ForgeServer, githubHttp } from "./clients.js";
import type { Credential } from "./credential.js";
import { ForgeError } from "./forge-error.js";
import { githubApi } from "./github-address.js";

/** One installation of a GitHub App. Octokit signs with the private key, and renews the token before its hour ends. */
export class GithubApp implements Credential {
  readonly #http: ReturnType<typeof githubHttp>;
  readonly #auth: ReturnType<typeof createAppAuth>;
  #isDiscarded = false;

  constructor(server: ForgeServer, { id, installation_id }: GithubAppConfig, privateKey: string) {
    this.#http = githubHttp(server);
    const baseUrl = githubApi(server.url);
    // Octokit's calls take the same way as all others, with its proxy, timeout and rate limit.
    const fetch = async (
      url: string,
      given: { method: string; headers: { authorization: string } },
    ): Promise<Response> => {
      const headers = { authorization: given.headers.authorization };
      const { text } = await this.#http.send(url.slice(baseUrl.length), { method: given.method, headers });
      return new Response(text, { headers: { "content-type": "application/json" } });
    };
    this.#auth = createAppAuth({
      appId: id,
      installationId: installation_id,
      // Octokit throws at once for an empty key. A missing key is reported like a wrong one, at the first call.
      privateKey: privateKey || "none",
      request: request.defaults({ baseUrl, request: { fetch } }),
    });
  }

  async authorization(): Promise<string> {
    const { token } = await this.#auth({ type: "installation", refresh: this.#isDiscarded }).catch(asForgeError);
    this.#isDiscarded = false;
    return `Bearer ${token}`;
  }

  discard(): void {
    this.#isDiscarded = true;
  }

  /** Returns the login that the App's posts have. `GET /user` is refused to an App. */
  async login(): Promise<string> {
    await this.authorization();
    const headers = { authorization: `Bearer ${(await this.#auth({ type: "app" })).token}` };
    return `${(await this.#http.get("/app", z.object({ slug: z.string() }), { headers })).slug}[bot]`;
  }
}

/** Octokit wraps a failed request's error in one of its own. Any other error comes from signing with the key. */
function asForgeError(error: Error): never {
  if (error.name === "AbortError") throw error;
  if (error.name !== "HttpError") throw new ForgeError("bad_token", "the App's private key is not an RSA key in PEM");
  const { cause } = error;
  // GitHub answers 404 for an installation that is gone, and 403 for one that is suspended.
  const isRefused = cause instanceof ForgeError && (cause.kind === "missing" || cause.kind === "forbidden");
  throw isRefused ? new ForgeError("bad_token", cause.message) : cause;
}
