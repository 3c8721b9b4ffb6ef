/** The outcomes that a worker can report. The server sets the others. */
export const WORKER_OUTCOMES = [
  "landed",
  "in_review",
  "answered",
  "failed",
  "rate_limited",
  "needs_person",
  "released",
] as const;

export const OUTCOMES = ["running", ...WORKER_OUTCOMES, "expired", "revoked"] as const;

export type Outcome = (typeof OUTCOMES)[number];

export function isSuccess(outcome: string): boolean {
  return outcome === "landed" || outcome === "in_review" || outcome === "answered";
}

/** Whether the run's dispatch is over. After any other outcome it waits for another run. */
export function endsDispatch(outcome: string): boolean {
  return isSuccess(outcome) || outcome === "revoked";
}
