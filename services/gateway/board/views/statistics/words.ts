import type { Cause, Dimension, Phase } from "../../../../../libs/domain/runs/statistics.js";

export const DIMENSIONS: readonly Dimension[] = ["runner", "model", "label", "type", "epic", "week"];

export const PHASES: Readonly<Record<string, string>> = {
  waiting: "Waiting for a worker",
  setup: "Setup",
  implement: "Agent",
  check: "Check",
  review: "Review",
  queue: "Merge queue",
  held: "Held by a failing branch",
  land: "Landing",
  post: "Posting",
  other: "Other steps",
  between: "Between runs",
  person: "Waiting for a person",
  merge: "Waiting to be merged",
} satisfies Record<Phase, string>;

export const CAUSES: Readonly<Record<string, string>> = {
  check: "The check failed",
  review: "The review did not pass",
  conflict: "A merge conflict was left",
  no_change: "Nothing was changed",
  forbidden: "A secret or a protected path",
  setup: "The setup failed",
  agent: "The agent crashed or timed out",
  reviewer: "A reviewer crashed or timed out",
  provider: "A provider or a server was down",
  worker: "The worker stopped answering",
  budget: "A limit on spending",
  other: "Something else",
} satisfies Record<Cause, string>;

/** Writes a rate with the counts behind it, like `67% (2 of 3)`. */
export function rateText(part: number, whole: number): string {
  return whole > 0
    ? `${Math.round((100 * part) / whole)}% (${part.toLocaleString()} of ${whole.toLocaleString()})`
    : "";
}
