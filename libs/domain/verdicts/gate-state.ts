/** The states of a gate that has reviewed a change, worst first. */
export const REVIEWED_STATES = ["blocked", "fixes_required", "passed"] as const;

export type ReviewedState = (typeof REVIEWED_STATES)[number];

/** A gate is `skipped` if it has nothing to review, or if it is advisory and could not run. */
export type GateState = ReviewedState | "skipped";

/** The grades of a finding, worst first. */
export const GRADES = ["MAJOR", "MODERATE", "MINOR"] as const;

export type Grade = (typeof GRADES)[number];
