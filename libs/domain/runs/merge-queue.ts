export const MERGE_QUEUE_SERVICE = "merge-queue";

/** The step of a run whose finished work waits for its branch to pass the check again. */
export const HELD_STEP = "held";

/** A larger pack would not fit in a JSON request. */
export const MAX_PACK_BYTES = 4 * 2 ** 20;

export const CANDIDATE_STATES = ["checking", "passed", "failed", "conflict", "landing"] as const;
export type CandidateState = (typeof CANDIDATE_STATES)[number];

export type TurnState = "waiting" | "stacked" | "on_tip" | "first" | "left";

/** The reasons for which a worker takes its own change out of the queue. */
export const WORKER_REASONS = ["landed", "check_failed", "conflict", "review", "returned"] as const;
export type DepartureReason = (typeof WORKER_REASONS)[number] | "removed" | "blocked" | "check_first" | "run_ended";

export type BaseState = "passed" | "failed" | "checking" | "unknown";
