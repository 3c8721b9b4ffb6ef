import { randomUUID } from "node:crypto";
import type { JsonClient } from "../../../libs/client/json-client.js";
import { takesRequestId } from "../../../libs/client/json-methods.js";
import { exponentialBackoff, withRetries } from "../../../libs/common/retry.js";
import { askedWaitMs, isTransient } from "../../../libs/contracts/refusal.js";

const backoff = exponentialBackoff(250, 5_000);

/** Returns a client that retries through an outage of up to `maxOutageMs`. A retried write still happens only once. */
export function retryingClient(
  client: JsonClient,
  maxOutageMs: number,
  defaultSignal?: AbortSignal,
  onOutage?: () => void,
): JsonClient {
  return {
    call(method, given, { signal = defaultSignal, ...options } = {}) {
      const request = takesRequestId(method) ? Object.assign({ request_id: randomUUID() }, given) : given;
      return withRetries(() => client.call(method, request, { ...options, signal }), {
        delaysMs: (failure) => Math.max(backoff(failure), askedWaitMs(failure.error)),
        shouldRetry: ({ error, elapsedMs }) => isTransient(error) && elapsedMs + askedWaitMs(error) <= maxOutageMs,
        onRetry: ({ retries }) => retries === 0 && onOutage?.(),
        signal,
      });
    },
  };
}
