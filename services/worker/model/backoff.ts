import type { Run } from "./run.js";

const MAX_DELAY_MS = 5 * 60_000;
/** This many different jobs that fail in a row point at the worker, such as at an agent that is not signed in. */
const MIN_FAILED_JOBS = 3;

/** How long a rate limit is waited out: a minute, with the usual back-off. */
export function rateLimitMs(backOffMs: number): number {
  return Math.max(1_000, 6 * backOffMs);
}

/**
 * How long a worker takes no work after `streak`, its runs since the last one that went well. Without a rest, a fault
 * of its own would use up the attempts of every ready issue within minutes.
 */
export function workerDelayMs(streak: readonly Pick<Run, "job_id" | "outcome">[], backOffMs: number): number {
  if (streak.at(-1)?.outcome === "rate_limited") return rateLimitMs(backOffMs);
  const jobs = new Set(streak.map(({ job_id }) => job_id)).size;
  return jobs < MIN_FAILED_JOBS
    ? 0
    : Math.min(MAX_DELAY_MS, backOffMs * 2 ** Math.min(streak.length - MIN_FAILED_JOBS, 20));
}
