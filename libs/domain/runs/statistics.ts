import type { Cost } from "./cost.js";

/** What the statistics can be grouped by. */
export const DIMENSIONS = ["runner", "model", "label", "type", "epic", "week"] as const;

export type Dimension = (typeof DIMENSIONS)[number];

/** The steps of a run that have their own phase. */
export const STEP_PHASES = ["setup", "implement", "check", "review", "queue", "held", "land", "post"] as const;

/** Where the time from ready to landed goes, in order, with the words that people see. */
export const PHASES = {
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
} as const;

export type Phase = keyof typeof PHASES;

/** Why runs fail, with the words that people see. */
export const CAUSES = {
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
} as const;

export type Cause = keyof typeof CAUSES;

/** Returns a phase's or a cause's words. One that a newer server has added keeps its name. */
export function wordsFor(table: typeof PHASES | typeof CAUSES, name: string): string {
  return Object.entries(table).find(([key]) => key === name)?.[1] ?? name;
}

/** One of a group's costs, which is a lower bound if any of its runs had no price. */
export function groupCost(usd: number | null | undefined, group: Readonly<{ unpriced_runs: number }>): Cost {
  return { usd: usd ?? 0, isComplete: group.unpriced_runs === 0 };
}

/** Writes a rate with the counts behind it, like `67% (2 of 3)`. */
export function rateText(part: number, whole: number): string {
  if (whole === 0) return "";
  return `${Math.round((100 * part) / whole)}% (${part.toLocaleString("en")} of ${whole.toLocaleString("en")})`;
}

export function durationText(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 90) return `${seconds} s`;
  return seconds < 90 * 60 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
