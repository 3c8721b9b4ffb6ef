/** The status of a deleted issue, as beads has it. */
export const TOMBSTONE = "tombstone";

/** Every status belongs to one of these. */
export const CATEGORIES = ["open", "in_progress", "closed"] as const;

export type Category = (typeof CATEGORIES)[number];

/** What work on an issue can deliver. */
export const DELIVERABLES = ["change", "plan", "report"] as const;

export type Deliverable = (typeof DELIVERABLES)[number];

/** Parses an issue's `deliver` field into the form in which it is stored, where a change is the empty text. */
export function readDeliver(text: string): Exclude<Deliverable, "change"> | "" | undefined {
  const wanted = text.trim().toLowerCase() || "change";
  const found = DELIVERABLES.find((name) => name === wanted);
  return found === "change" ? "" : found;
}

/** Whether a capture created an issue, or joined one that existed. */
export type CaptureOutcome = "created" | "existing";

/** Tests an issue's category, which the generated messages type as a plain string. */
export function hasCategory(issue: { readonly category: string } | null, category: Category): boolean {
  return issue?.category === category;
}

/** The board's columns, in order. The tracker stores a lane as its index in this list. */
export const LANES = ["Rolling", "Lined Up", "Stalled", "Past Stand"] as const;

export type Lane = (typeof LANES)[number];

/** The orders in which issues can be listed. The first is the default. */
export const LIST_ORDERS = ["lane", "priority", "updated", "newest", "oldest"] as const;

/** What an entry of an issue's history records. A `link` is an edge that was added or removed. */
export type HistoryKind = "comment" | "change" | "link";

export const WORK_TYPES: readonly string[] = [
  "task",
  "bug",
  "feature",
  "epic",
  "chore",
  "decision",
  "spike",
  "story",
  "milestone",
];

/** The types that beads uses for its own bookkeeping. They are not work, so they are never ready. */
export const NEVER_READY_TYPES: readonly string[] = [
  "merge-request",
  "gate",
  "molecule",
  "message",
  "agent",
  "role",
  "rig",
];

/** Parses a priority written as `1` or `P1`. */
export function readPriority(text: string): number | undefined {
  const digit = /^p?([0-4])$/i.exec(text.trim())?.[1];
  return digit === undefined ? undefined : Number(digit);
}
