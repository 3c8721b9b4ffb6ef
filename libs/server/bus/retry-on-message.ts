import type { Bus } from "./bus.js";

/** Messages are lost while NATS is down, so the attempt is repeated at least this often without one. */
const MAX_SLEEP_MS = 5_000;

/**
 * Repeats `attempt` until it returns a value. Between attempts it sleeps until a message arrives on `subject`. Returns
 * undefined once `waitMs` has passed or `signal` is aborted.
 *
 * @param attempt Its argument is true for the last attempt.
 */
export async function retryOnMessage<Result>(
  bus: Bus,
  { subject, waitMs, signal }: { subject: string | readonly string[]; waitMs: number; signal: AbortSignal },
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
