import type { Run } from "./run.js";

const MAX_DELAY_MS = 5 * 60_000;
/** When this many different jobs fail in a row, the cause is probably the worker, such as a missing sign-in. */
const MIN_FAILED_JOBS = 3;

/** Returns how long to wait after a rate limit, which is one minute with the default `back_off`. */
export function rateLimitMs(backOffMs: number): number {
  return Math.max(1_000, 6 * backOffMs);
}

/**
 * Returns how long a worker waits after `streak`, its latest unbroken series of failed runs. Without this delay, a
 * broken worker would use up the attempts of every ready issue within minutes.
 */
export function workerDelayMs(streak: readonly Pick<Run, "job_id" | "outcome">[], backOffMs: number): number {
  if (streak.at(-1)?.outcome === "rate_limited") return rateLimitMs(backOffMs);
  const jobs = new Set(streak.map(({ job_id }) => job_id)).size;
  return jobs < MIN_FAILED_JOBS
    ? 0
    : Math.min(MAX_DELAY_MS, backOffMs * 2 ** Math.min(streak.length - MIN_FAILED_JOBS, 20));
}
