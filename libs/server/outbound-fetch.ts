import type { Dispatcher, RequestInit, Response } from "undici";

/** HTTPS_PROXY cannot be used. The message is a clause, and leaves out the value, which may hold a password. */
export class ProxyError extends Error {
  override readonly name = "ProxyError";
}

let dispatcher: Dispatcher | undefined;

/** Returns undici, and a dispatcher that reaches an https address through HTTPS_PROXY, unless NO_PROXY lists its host. */
export async function loadOutbound(): Promise<{ undici: typeof import("undici"); dispatcher: Dispatcher }> {
  // It is loaded late, because most processes never call out, and loading it would slow every start.
  const undici = await import("undici");
  try {
    // In a worker's sandbox, the proxy is the only way to a plain http address too.
    dispatcher ??= new undici.EnvHttpProxyAgent(process.env.SANDBOX_RUNTIME ? {} : { httpProxy: "" });
  } catch {
    throw new ProxyError("HTTPS_PROXY is not an address like http://host:3128");
  }
  return { undici, dispatcher };
}

/** Like `fetch`, but through HTTPS_PROXY. */
export async function outboundFetch(url: URL | string, init: RequestInit): Promise<Response> {
  const { undici, dispatcher } = await loadOutbound();
  return undici.fetch(url, { ...init, dispatcher });
}
