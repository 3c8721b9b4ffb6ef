/** The outcomes that a worker can report. The server sets the others. */
export const WORKER_OUTCOMES = [
  "landed",
  "in_review",
  "answered",
  "planned",
  "reported",
  "failed",
  "rate_limited",
  "needs_person",
  "released",
] as const;

export const OUTCOMES = ["running", ...WORKER_OUTCOMES, "expired", "revoked", "stopped"] as const;

export type Outcome = (typeof OUTCOMES)[number];

/** A job backs off after a failed run, and is stuck once it needs a person. */
export type JobState = "idle" | "running" | "backing_off" | "stuck";

/** What a worker can say that its job waits for. */
export const WORKER_STUCK_ON = ["question", "approval", "review"] as const;

export type StuckOn = (typeof WORKER_STUCK_ON)[number] | "budget" | "stopped" | "plan";

const SUCCESSES: readonly Outcome[] = ["landed", "in_review", "answered", "planned", "reported"];
const FINAL: readonly Outcome[] = [...SUCCESSES, "revoked"];

export function isSuccess(outcome: string): boolean {
  return SUCCESSES.includes(outcome as Outcome);
}

/** Whether the run's dispatch is over. After any other outcome the dispatch waits for another run. */
export function endsDispatch(outcome: string): boolean {
  return FINAL.includes(outcome as Outcome);
}
