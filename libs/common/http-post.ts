import type { Agent, IncomingHttpHeaders } from "node:http";

const CONNECT_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;

export interface HttpRequest {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
  /** How long the server may send nothing once connected. 0 means no timeout. */
  readonly idleTimeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

/** Sends one POST. It uses `node:http`, because loading `fetch` takes longer than a whole command. */
export async function httpPost({ url, headers, body, idleTimeoutMs, signal }: HttpRequest): Promise<HttpResponse> {
  // Importing `node:http` as a module would touch its lazy getters, which load `fetch` on newer versions of Node.
  const { request } = process.getBuiltinModule(url.startsWith("https:") ? "node:https" : "node:http");
  const agent = process.env.SANDBOX_RUNTIME ? await sandboxAgent(url) : undefined;
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method: "POST", headers, signal, agent, timeout: CONNECT_MS }, (incoming) => {
      const chunks: Buffer[] = [];
      incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
      const { statusCode: status = 0, headers } = incoming;
      incoming.on("end", () => resolve({ status, headers, body: Buffer.concat(chunks).toString() }));
      incoming.on("error", reject);
    });
    outgoing.setTimeout(idleTimeoutMs);
    outgoing.setSocketKeepAlive(true, KEEP_ALIVE_MS);
    outgoing.on("timeout", () => outgoing.destroy(Object.assign(new Error("timed out"), { code: "ETIMEDOUT" })));
    outgoing.on("error", reject);
    outgoing.end(body);
  });
}

/** In a worker's sandbox, a remote server is reached only through the proxy, which `node:http` does not use by itself. */
async function sandboxAgent(url: string): Promise<Agent | undefined> {
  const { HTTPS_PROXY: proxy, NO_PROXY: direct = "" } = process.env;
  if (!proxy || direct.split(",").includes(new URL(url).hostname)) return undefined;
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy);
}
