import { withRetries } from "../../common/retry.js";
import { isTransient, Refusal } from "../../contracts/refusal.js";
import type { Terminal } from "../terminal/terminal.js";

/** How long one request for events waits. It is below the idle timeout of common proxies. */
export const EVENT_WAIT = "25s";

/** Ctrl-C or SIGTERM stopped the work, which has cleaned up after itself. */
class Interrupted extends Refusal {
  constructor() {
    super("internal", "Interrupted before the end, and nothing was changed: run it again.");
  }
}

/** Runs `work` with a signal that Ctrl-C and SIGTERM abort, instead of letting them end the process at once. */
export async function interruptible<Value>(work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const interruption = new AbortController();
  const abort = (): void => interruption.abort();
  process.once("SIGINT", abort).once("SIGTERM", abort);
  try {
    return await work(interruption.signal);
  } catch (error) {
    throw interruption.signal.aborted ? new Interrupted() : error;
  } finally {
    process.off("SIGINT", abort).off("SIGTERM", abort);
  }
}

/** Like `interruptible`, for work that runs until it is stopped. An interruption is then not an error. */
export async function untilInterrupted(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  try {
    await interruptible(work);
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
  }
}

/** Retries `step` for as long as the server is down or busy, and warns the user once. */
export async function retryDuringOutage<Value>(
  terminal: Terminal,
  signal: AbortSignal,
  step: () => Promise<Value>,
): Promise<Value> {
  let warned = false;
  const value = await withRetries(step, {
    delaysMs: () => 1_000,
    shouldRetry: ({ error }) => isTransient(error),
    onRetry() {
      if (!warned) terminal.warn("The server does not answer. Waiting for it to come back.");
      warned = true;
    },
    signal,
  });
  if (warned) terminal.note("The server is back.");
  return value;
}
