import type { Dispatcher, RequestInit, Response } from "undici";

/** HTTPS_PROXY cannot be used. The message is a clause, and leaves out the value, which may hold a password. */
export class ProxyError extends Error {
  override readonly name = "ProxyError";
}

let dispatcher: Dispatcher | undefined;

/** Like `fetch`, but an https address is reached through HTTPS_PROXY, unless NO_PROXY lists its host. */
export async function outboundFetch(url: URL | string, init: RequestInit): Promise<Response> {
  // It is loaded late, because most servers never call out, and loading it would slow every start.
  const { fetch, EnvHttpProxyAgent } = await import("undici");
  try {
    dispatcher ??= new EnvHttpProxyAgent({ httpProxy: "" });
  } catch {
    throw new ProxyError("HTTPS_PROXY is not an address like http://host:3128");
  }
  return fetch(url, { ...init, dispatcher });
}
