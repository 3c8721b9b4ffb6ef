import type { Bus } from "./bus.js";

/** Messages are lost while NATS is down, so no wait trusts their absence for longer than this. */
const MAX_SLEEP_MS = 5_000;

/**
 * Repeats `attempt` until it gives something, sleeping between tries until a message arrives on `subject`, or on any of several.
 * Gives undefined once `waitMs` has passed or `signal` has fired.
 *
 * @param attempt Is told whether this try is the last.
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
    // Listening starts before the try, or a message between the two would be slept through.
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
