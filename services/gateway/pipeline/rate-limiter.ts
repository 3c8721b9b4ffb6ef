import { Refusal } from "../../../libs/contracts/refusal.js";
import type { RateLimit } from "../../../libs/server/runtime/settings.js";

/** A token bucket for each key, which refills evenly and holds one period's calls. Times are in milliseconds. */
export class RateLimiter {
  /** The calls that each key had left, and when. Full buckets are removed. */
  readonly #buckets = new Map<string, { calls: number; at: number }>();
  #sweptAt = 0;

  constructor(private readonly limit: RateLimit) {}

  /** Returns the number of calls that the key has left, and refuses if it has none. */
  check(key: string, now: number): number {
    const { calls, periodMs } = this.limit;
    const bucket = this.#buckets.get(key);
    const left = bucket ? Math.min(calls, bucket.calls + ((now - bucket.at) * calls) / periodMs) : calls;
    if (left >= 1) return left;
    const seconds = Math.ceil(((1 - left) * periodMs) / calls / 1000);
    const message = `This token is over its limit of ${calls} calls in ${periodMs / 1000} s: try again in ${seconds} s.`;
    throw new Refusal("rate_limited", message, { retry_after_seconds: String(seconds) });
  }

  /** Uses up one call. A refused call is not counted. */
  spend(key: string, now: number): void {
    this.#buckets.set(key, { calls: this.check(key, now) - 1, at: now });
    if (now - this.#sweptAt < this.limit.periodMs) return;
    this.#sweptAt = now;
    for (const [idle, { at }] of this.#buckets) if (now - at >= this.limit.periodMs) this.#buckets.delete(idle);
  }
}
