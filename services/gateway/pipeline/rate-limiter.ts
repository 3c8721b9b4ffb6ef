import { Refusal } from "../../../libs/contracts/refusal.js";
import type { RateLimit } from "../../../libs/server/runtime/settings.js";

/** A bucket of calls for each key, which fills evenly and holds one period's worth. Times are in milliseconds. */
export class RateLimiter {
  readonly #limit: RateLimit;
  /** What each key had left, and when. A full bucket is not kept. */
  readonly #buckets = new Map<string, { calls: number; at: number }>();
  #sweptAt = 0;

  constructor(limit: RateLimit) {
    this.#limit = limit;
  }

  /** Refuses if the key has no call left, and else gives how many it has. */
  check(key: string, now: number): number {
    const { calls, periodMs } = this.#limit;
    const bucket = this.#buckets.get(key);
    const left = bucket ? Math.min(calls, bucket.calls + ((now - bucket.at) * calls) / periodMs) : calls;
    if (left >= 1) return left;
    const seconds = Math.ceil(((1 - left) * periodMs) / calls / 1000);
    const message = `This token is over its limit of ${calls} calls in ${periodMs / 1000} s: try again in ${seconds} s.`;
    throw new Refusal("rate_limited", message, { retry_after_seconds: String(seconds) });
  }

  /** Uses up one call. A refused one costs nothing. */
  spend(key: string, now: number): void {
    this.#buckets.set(key, { calls: this.check(key, now) - 1, at: now });
    if (now - this.#sweptAt < this.#limit.periodMs) return;
    this.#sweptAt = now;
    for (const [idle, { at }] of this.#buckets) if (now - at >= this.#limit.periodMs) this.#buckets.delete(idle);
  }
}
