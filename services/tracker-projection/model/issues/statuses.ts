import type { TrackerSettings } from "../../../../libs/contracts/index.js";
import { CATEGORIES, type Category, NEVER_READY_TYPES, WORK_TYPES } from "../../../../libs/domain/issues/vocabulary.js";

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

/** The indexes in `LANES` of each category's lanes. */
export const LANES_OF_CATEGORY: Readonly<Record<Category, readonly number[]>> = {
  in_progress: [0],
  open: [1, 2],
  closed: [3],
};

/** Returns a status's category, or undefined if the status is neither built in nor in the repository's settings. */
export function knownCategory(status: string, { statuses }: TrackerSettings): Category | undefined {
  return (
    BUILT_IN_STATUSES.get(status) ?? (Object.hasOwn(statuses, status) ? (statuses[status] as Category) : undefined)
  );
}

/** An unknown status, which only an import can set, counts as open. */
export function categoryOf(status: string, settings: TrackerSettings): Category {
  return knownCategory(status, settings) ?? "open";
}

/** Normalizes `In Progress` and `in-progress` to `in_progress`. */
export function normalizeStatus(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}

export function readCategory(text: string): Category | undefined {
  return CATEGORIES.find((category) => category === normalizeStatus(text));
}
