import { type HttpResponse, httpPost } from "../common/http-post.js";
import { type FailedAttempt, withRetries } from "../common/retry.js";
import { stringifyJson } from "../contracts/exact-number.js";
import { isUnavailable, type Reason, Refusal } from "../contracts/refusal.js";
import { WARNING_HEADER } from "../domain/redaction/token-warning.js";
import { type Connection, NOT_RUNNING, NoServer } from "./connection.js";
import { isLongRunning, type JsonRequest, type JsonResponse, type MethodName, takesRequestId } from "./json-methods.js";
import { parseResponse } from "./parse-response.js";

const RETRY_DELAYS_MS = [50, 200, 500, 1000, 1500];
const RETRY_WITHIN_MS = 5_000;
const IDLE_TIMEOUT_MS = 60_000;
const BROKEN_CONNECTION = new Set(["ECONNRESET", "EPIPE", "ECONNABORTED"]);
const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|^UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/;
const PROXY_WITHOUT_SERVER = new Set([502, 503, 504]);

export interface CallOptions {
  readonly signal?: AbortSignal | undefined;
  /** False gives up at once if a service is unavailable. */
  readonly retries?: boolean | undefined;
  /** The W3C trace context of the calling span. It replaces the connection's. */
  readonly traceparent?: string | undefined;
}

interface Post {
  readonly path: string;
  readonly body: string;
  readonly signal?: AbortSignal;
  readonly waitsLong?: boolean;
  readonly onWarning?: (warning: string) => void;
}

export interface JsonClient {
  /** Calls an RPC and returns its JSON response. An error response is thrown as a `Refusal`. */
  call<Name extends MethodName>(
    method: Name,
    request: JsonRequest<Name>,
    options?: CallOptions,
  ): Promise<JsonResponse<Name>>;
}

/**
 * Creates a client of the gateway's JSON API. Every retry of a write carries the same `request_id`. If `connection` is
 * a function, it is called before each attempt, so the client follows a stack that restarts on another port.
 *
 * @example
 * const client = createJsonClient(() => resolveConnection(process.env));
 * const { issues } = await client.call("TrackerService/ReadyWork", { owner: "acme", name: "shop" });
 */
export function createJsonClient(
  connection: Connection | (() => Connection),
  onWarning?: (warning: string) => void,
): JsonClient {
  const connect = typeof connection === "function" ? connection : (): Connection => connection;
  return {
    async call(method, request, { signal, retries = true, traceparent } = {}) {
      const given = request as { request_id?: string };
      const needsId = takesRequestId(method) && !given.request_id;
      const body = stringifyJson(needsId ? { ...given, request_id: crypto.randomUUID() } : given);
      const call = { path: `/muster.v1.${method}`, body, signal, waitsLong: isLongRunning(method), onWarning };
      const attempt = (): Promise<unknown> => callOnce({ ...connect(), ...(traceparent && { traceparent }) }, call);
      const response = await (retries
        ? withRetries(attempt, { delaysMs: RETRY_DELAYS_MS, shouldRetry, signal })
        : attempt());
      return response as JsonResponse<typeof method>;
    },
  };
}

/** A server that was never reached is reported at once. A server that went away during the call may be restarting. */
function shouldRetry({ error, retries, elapsedMs }: FailedAttempt): boolean {
  return elapsedMs < RETRY_WITHIN_MS && (error instanceof NoServer ? retries > 0 : isUnavailable(error));
}

/** Posts to one of the `/sign-in` routes, which take no token. */
export async function postSignIn<Response>(url: string, route: string, request: object): Promise<Response> {
  return (await callOnce({ url, token: "" }, { path: `/sign-in${route}`, body: stringifyJson(request) })) as Response;
}

async function callOnce(connection: Connection, { path, body, signal, waitsLong, onWarning }: Post): Promise<unknown> {
  const { url, token, actor, traceparent } = connection;
  const headers = {
    "content-type": "application/json",
    ...(token && { authorization: `Bearer ${token}` }),
    ...(actor && { "muster-actor": encodeURIComponent(actor.toWellFormed()) }),
    ...(traceparent && { traceparent }),
  };
  const idleTimeoutMs = waitsLong ? 0 : IDLE_TIMEOUT_MS;
  const response = await httpPost({ url: url + path, headers, body, idleTimeoutMs, signal }).catch(
    (cause: NodeJS.ErrnoException) => Promise.reject(unreachable(connection, cause)),
  );
  const warning = response.headers[WARNING_HEADER];
  if (warning) onWarning?.(String(warning));
  const value = await parseResponse(response.body).catch(() => undefined);
  if (response.status === 200 && typeof value === "object" && value !== null) return value;
  const refusal = refusalIn(url, response, value, !token && !path.startsWith("/sign-in"));
  if (refusal.reason !== "unauthenticated" || !connection.fromLogin) throw refusal;
  throw new Refusal(refusal.reason, `${refusal.message} Your login has ended: \`muster login ${url}\` starts another.`);
}

function unreachable({ url, local }: Connection, cause: NodeJS.ErrnoException): Refusal {
  const code = cause.code ?? cause.message;
  if (BROKEN_CONNECTION.has(code)) {
    // A TLS port closes the connection when it receives plain HTTP.
    const scheme = !local && url.startsWith("http:") ? "whether MUSTER_URL needs https, " : "";
    const message = `The connection to ${url} broke before the answer came: check ${scheme}\`muster status\`, then whether the change was made.`;
    return new Refusal("unavailable", message, {}, { cause });
  }
  if (UNKNOWN_AUTHORITY.test(code)) {
    const message = `The certificate of ${url} is from an unknown authority (${code}): set NODE_EXTRA_CA_CERTS to that authority's PEM file.`;
    return new NoServer(message, { cause });
  }
  if (code.includes("CERT")) {
    const message = `The certificate of ${url} is not valid (${code}): call the server by a name in it, or have it renewed.`;
    return new NoServer(message, { cause });
  }
  if (code === "EPROTO") return new NoServer(`${url} does not use TLS: check MUSTER_URL.`, { cause });
  if (local && code === "ECONNREFUSED") return new NoServer(NOT_RUNNING, { cause });
  const advice = local ? "run `muster doctor`" : "check that it is running and that MUSTER_URL is right";
  return new NoServer(`No Muster server answers at ${url} (${code}): ${advice}.`, { cause });
}

function refusalIn(url: string, { status, headers }: HttpResponse, value: unknown, lacksToken: boolean): Refusal {
  const { reason, message } = (value as { error?: Record<string, unknown> } | null | undefined)?.error ?? {};
  if (reason === "unauthenticated" && lacksToken) {
    return new Refusal(
      reason,
      `${url} needs a token: set MUSTER_TOKEN to one from \`muster token create\`, or run \`muster login ${url}\`.`,
    );
  }
  const retry_after_seconds = headers["retry-after"];
  // A newer server may have reasons that this client does not know, and they pass through as they are.
  if (typeof reason === "string" && typeof message === "string")
    return new Refusal(reason as Reason, message, retry_after_seconds ? { retry_after_seconds } : {});
  if (PROXY_WITHOUT_SERVER.has(status)) {
    return new Refusal("unavailable", `The server behind ${url} is not available (HTTP ${status}): try again soon.`);
  }
  if (status === 413)
    return new Refusal("too_large", `${url} does not accept a request this large: send less at once.`);
  return new NoServer(`The server at ${url} is not a Muster gateway (HTTP ${status}): check MUSTER_URL.`);
}
