import * as z from "zod";
import type { HttpResponse } from "../../../common/http-post.js";
import { type FailedAttempt, withRetries } from "../../../common/retry.js";
import { isPermanent } from "../../../domain/runs/provider-errors.js";
import type { ApiSettings } from "../../../domain/settings/runner-settings.js";
import { loadOutbound, ProxyError } from "../../../server/outbound-fetch.js";
import { isProviderError, TurnError } from "../errors.js";
import { readJson } from "../json.js";
import { classifyError } from "../provider-error.js";
import type { ActiveTurn } from "../turn.js";

export interface Provider {
  readonly baseUrl: string;
  readonly path: string;
  readonly keyName: string;
  headers(key: string): Record<string, string>;
}

const RETRIES = 2;
const FIRST_DELAY_MS = 500;
const MAX_DELAY_MS = 60_000;

const errorSchema = z.object({
  error: z.union([z.object({ message: z.string() }), z.string().transform((message) => ({ message }))]),
});

/** Returns the API key. The key may be empty with a custom `base_url`, because a local server needs none. */
export function readKey(provider: Provider, settings: ApiSettings, env: NodeJS.ProcessEnv): string {
  const keyName = settings.api_key_env ?? provider.keyName;
  const key = env[keyName]?.trim() ?? "";
  if (!key && (settings.api_key_env || !settings.base_url)) throw new TurnError(`${keyName} is not set`, "no_access");
  return key;
}

/** Posts a request to a model's API, and retries twice after a transient error. */
export async function callApi<Value>(
  provider: Provider,
  settings: ApiSettings,
  { env, signal }: ActiveTurn,
  request: object,
  schema: z.ZodType<Value>,
): Promise<Value> {
  const key = readKey(provider, settings, env);
  const url = `${(settings.base_url ?? provider.baseUrl).replace(/\/+$/, "")}${provider.path}`;
  const headers = { "content-type": "application/json", ...provider.headers(key) };
  const body = JSON.stringify(request);

  const attempt = async (): Promise<Value> => {
    const answer = await post(url, headers, body, signal);
    const value = answer.status === 200 ? readJson(answer.body, schema) : undefined;
    if (value) return value;
    throw toTurnError(answer, url);
  };
  return withRetries(attempt, { delaysMs: retryDelayMs, signal });
}

/** A request that gets no whole answer has the status 0, and the cause as its body. */
async function post(
  url: string,
  headers: Record<string, string>,
  body: string,
  signal: AbortSignal | undefined,
): Promise<HttpResponse> {
  try {
    const { undici, dispatcher } = await loadOutbound();
    // A model may think for many minutes, so only the turn's own timeout applies.
    const timeouts = { headersTimeout: 0, bodyTimeout: 0 };
    const answer = await undici.request(url, { method: "POST", headers, body, signal, dispatcher, ...timeouts });
    return { status: answer.statusCode, headers: answer.headers, body: await answer.body.text() };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof ProxyError) throw new TurnError(error.message, "no_access");
    const { code = "no connection" } = error as NodeJS.ErrnoException;
    // Apart from the signal, only a proxy that refuses the tunnel aborts a request.
    return { status: 0, headers: {}, body: code === "UND_ERR_ABORTED" ? "the proxy in HTTPS_PROXY refused" : code };
  }
}

function retryDelayMs({ error, retries }: FailedAttempt): number | undefined {
  if (!(error instanceof TurnError && isProviderError(error.kind)) || isPermanent(error.kind)) return undefined;
  const delayMs = error.retryAfterMs ?? FIRST_DELAY_MS * 2 ** retries * (1 - Math.random() / 4);
  return retries < RETRIES && delayMs <= MAX_DELAY_MS ? delayMs : undefined;
}

function toTurnError(answer: HttpResponse, url: string): TurnError {
  const { status, body } = answer;
  if (status === 0) return new TurnError(`no answer from ${new URL(url).host}: ${body}`, "unavailable");
  const isCut = status === 200 && /^\s*(\{|$)/.test(body) && readJson(body, z.unknown()) === undefined;
  if (isCut) return new TurnError("HTTP 200: the answer is empty or cut short", "unavailable");
  const { error } = readJson(body, errorSchema) ?? {};
  const message = `HTTP ${status}: ${error?.message ?? "the answer is not in the API's form"}`;
  return classifyError({ message, status, details: error && body, retryAfterMs: retryAfterMs(answer) });
}

function retryAfterMs({ headers }: HttpResponse): number | undefined {
  const given = headers["retry-after"];
  if (!given) return undefined;
  const ms = /^[\d.]+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
