import { musterHome } from "../common/home.js";
import { Refusal } from "../contracts/refusal.js";
import { readLocalFile } from "./local-file.js";
import { readLogin } from "./login-file.js";

/** The server that a client calls, and its credentials. */
export interface Connection {
  /** The gateway's HTTP address, with no slash at the end. */
  readonly url: string;
  readonly token: string;
  /** A label for the agent that is calling. It grants no permissions. */
  readonly actor?: string | undefined;
  /** True if the server is the local stack in `MUSTER_HOME`, which `muster up` starts. */
  readonly local?: boolean;
  /** True if the token is the one that `muster login` saved. */
  readonly fromLogin?: boolean;
  /** The W3C trace context of the span that the calls belong to. */
  readonly traceparent?: string | undefined;
}

/** Nothing answers at the server's address, or there is no address. */
export class NoServer extends Refusal {
  constructor(message: string, options?: ErrorOptions) {
    super("unavailable", message, {}, options);
  }
}

export const NOT_RUNNING = "Muster is not running: start it with `muster up`, or set MUSTER_URL to a server's address.";

/** Reads `MUSTER_URL`, `MUSTER_TOKEN`, `MUSTER_ACTOR` and `TRACEPARENT`, and falls back on `login.json` and then `local.json`. */
export function resolveConnection(env: NodeJS.ProcessEnv): Connection {
  const url = env.MUSTER_URL?.trim() ? serverAddress(env.MUSTER_URL.trim()) : undefined;
  const token = env.MUSTER_TOKEN?.trim() || undefined;
  const actor = env.MUSTER_ACTOR?.trim() || undefined;
  const traceparent = /^[0-9a-f-]{55}$/.exec(env.TRACEPARENT?.trim() ?? "")?.[0];
  if (token && !/^[!-~]+$/.test(token)) {
    throw new Refusal("unauthenticated", "MUSTER_TOKEN contains invalid characters: copy the token again.");
  }
  if (url && token) return { url, token, actor, traceparent };

  // A token without an address is one of the local stack's, so it must not go to the server of the login.
  const login = token ? undefined : readLogin(musterHome(env));
  if (login && login.url === (url ?? login.url)) return { ...login, actor, traceparent, fromLogin: true };

  const local = readLocalFile(musterHome(env));
  if (local) {
    const localUrl = serverAddress(local.http_url);
    // The admin token from `local.json` must never be sent to any server but the local stack.
    if (!url || [url, url.replace("//localhost:", "//127.0.0.1:")].includes(localUrl)) {
      return { url: localUrl, token: token ?? local.token, actor, traceparent, local: true };
    }
  }
  if (!url) throw new NoServer(NOT_RUNNING);
  return { url, token: "", actor, traceparent };
}

/** Returns a server's address without a query, a fragment or a slash at the end. `source` names it in the error. */
export function serverAddress(text: string, source = "MUSTER_URL"): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.password) {
    // The value stays out of the message, since it may hold a password.
    throw new Refusal(
      "invalid_argument",
      `${source} must be an address like https://muster.example.com or http://127.0.0.1:7421, with no password in it.`,
    );
  }
  return `${url.origin}${url.pathname.replace(/\/+$/, "")}`;
}

/** Returns `env` with the address of the login in use, if there is one, so that a token added to it goes there too. */
export function withLoginUrl(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (env.MUSTER_URL?.trim() || env.MUSTER_TOKEN?.trim()) return env;
  const login = readLogin(musterHome(env));
  return login ? { ...env, MUSTER_URL: login.url } : env;
}

/** Returns `env` with the server and token in use written out. A local stack's port may change, so it stays unnamed. */
export function pinnedServer(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { url, token, local } = resolveConnection(env);
  return { ...env, MUSTER_URL: local ? env.MUSTER_URL : url, MUSTER_TOKEN: token };
}
