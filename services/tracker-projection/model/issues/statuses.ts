import type { TrackerSettings } from "../../../../libs/contracts/index.js";
import { CATEGORIES, NEVER_READY_TYPES, WORK_TYPES } from "../../../../libs/domain/issues/vocabulary.js";
import type { Category } from "../../store/tables.js";

export const BUILT_IN_STATUSES: ReadonlyMap<string, Category> = new Map([
  ["open", "open"],
  ["blocked", "open"],
  ["deferred", "open"],
  ["pinned", "open"],
  ["in_progress", "in_progress"],
  ["hooked", "in_progress"],
  ["in_review", "in_progress"],
  ["closed", "closed"],
]);

export const BUILT_IN_TYPES: readonly string[] = [...WORK_TYPES, ...NEVER_READY_TYPES, "event", "convoy"];

/** In the order of the board. A row stores its lane's index. */
export const LANES = ["Rolling", "Lined Up", "Stalled", "Past Stand"] as const;

export const LANES_OF_CATEGORY: Readonly<Record<Category, readonly number[]>> = {
  in_progress: [0],
  open: [1, 2],
  closed: [3],
};

/** The category of a status, or undefined if it is neither built in nor added. */
export function knownCategory(status: string, { statuses }: TrackerSettings): Category | undefined {
  return (
    BUILT_IN_STATUSES.get(status) ?? (Object.hasOwn(statuses, status) ? (statuses[status] as Category) : undefined)
  );
}

/** A status that only an import has brought counts as open. */
export function categoryOf(status: string, settings: TrackerSettings): Category {
  return knownCategory(status, settings) ?? "open";
}

/** Reads `In Progress` and `in-progress` as `in_progress`. */
export function statusSpelling(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}

export function readCategory(text: string): Category | undefined {
  return CATEGORIES.find((category) => category === statusSpelling(text));
}
