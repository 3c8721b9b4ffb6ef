import type { Bus } from "./bus.js";

/** Messages are lost while NATS is down, so the attempt is repeated at least this often without one. */
const MAX_SLEEP_MS = 5_000;

interface Wait {
  readonly subject: string | readonly string[];
  readonly waitMs: number;
}

/** Like `retryOnMessage`, and ends when any of several signals is aborted. */
export async function retryOnMessageUntil<Result>(
  bus: Bus,
  { signals, ...wait }: Wait & { readonly signals: readonly AbortSignal[] },
  attempt: (last: boolean) => Promise<Result | undefined>,
): Promise<Result | undefined> {
  // `AbortSignal.any` is not used, because on Node 20 it leaks an entry in a long-lived signal for every call.
  const either = new AbortController();
  const abort = (): void => either.abort();
  for (const signal of signals) {
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
  }
  return retryOnMessage(bus, { ...wait, signal: either.signal }, attempt).finally(() => {
    for (const signal of signals) signal.removeEventListener("abort", abort);
  });
}

/**
 * Repeats `attempt` until it returns a value. Between attempts it sleeps until a message arrives on `subject`. Returns
 * undefined once `waitMs` has passed or `signal` is aborted.
 *
 * @param attempt Its argument is true for the last attempt.
 */
export async function retryOnMessage<Result>(
  bus: Bus,
  { subject, waitMs, signal }: Wait & { readonly signal: AbortSignal },
  attempt: (last: boolean) => Promise<Result | undefined>,
): Promise<Result | undefined> {
  const deadline = Date.now() + waitMs;
  while (!signal.aborted) {
    if (Date.now() >= deadline) return attempt(true);
    let wake = (): void => {};
    const woken = new Promise<void>((resolve) => {
      wake = resolve;
    });
    // Subscribe before the attempt, so that a message that arrives during the attempt is not missed.
    const subscriptions = [subject]
      .flat()
      .map((one) => bus.connection.subscribe(one, { max: 1, callback: () => wake() }));
    const timer = setTimeout(wake, Math.min(deadline - Date.now(), MAX_SLEEP_MS));
    signal.addEventListener("abort", wake);
    try {
      await Promise.race([bus.connection.flush().catch(() => {}), woken]);
      const result = await attempt(false);
      if (result !== undefined) return result;
      await woken;
    } finally {
      for (const subscription of subscriptions) subscription.unsubscribe();
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
    }
  }
  return undefined;
}
