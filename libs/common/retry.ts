import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";

export interface FailedAttempt {
  readonly error: Error;
  /** 0 for the first failure. */
  readonly retries: number;
  /** The time since the first failure. It leaves out the first attempt, which may have been a long poll. */
  readonly elapsedMs: number;
}

interface RetryPolicy {
  /** The delay before each retry. Retrying stops when the list runs out or the function returns undefined. */
  readonly delaysMs: readonly number[] | ((failure: FailedAttempt) => number | undefined);
  /** By default every error is retried, except a `TypeError`, which is a bug. */
  shouldRetry?(failure: FailedAttempt, delayMs: number): boolean;
  /** Called before each delay. */
  onRetry?(failure: FailedAttempt): void;
  /** Stops the retries, and its reason is thrown. An attempt that succeeds after the abort still returns its result. */
  readonly signal?: AbortSignal | undefined;
}

/** Returns delays that double from `minMs` up to `maxMs`, and never run out. */
export function exponentialBackoff(minMs: number, maxMs: number): (failure: { retries: number }) => number {
  return ({ retries }) => Math.min(minMs * 2 ** retries, maxMs);
}

/** Calls `attempt` until it succeeds. When the policy gives up, the last error is thrown. */
export async function withRetries<Value>(
  attempt: () => Promise<Value>,
  { delaysMs, shouldRetry, onRetry, signal }: RetryPolicy,
): Promise<Value> {
  let firstFailedAt: number | undefined;
  try {
    // The delay and the signal are handled here. p-retry cannot follow a server's Retry-After, and with its own
    // `signal` it discards a result that arrives after the abort, such as a granted lease.
    return await pRetry(attempt, {
      retries: Number.POSITIVE_INFINITY,
      minTimeout: 0,
      async shouldRetry({ error, retriesConsumed: retries }) {
        firstFailedAt ??= Date.now();
        const failure = { error, retries, elapsedMs: Date.now() - firstFailedAt };
        const delayMs = typeof delaysMs === "function" ? delaysMs(failure) : delaysMs[retries];
        if (delayMs === undefined || signal?.aborted || shouldRetry?.(failure, delayMs) === false) return false;
        onRetry?.(failure);
        return sleep(delayMs, true, { signal });
      },
    });
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  }
}
