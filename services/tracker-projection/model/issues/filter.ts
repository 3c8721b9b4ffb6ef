import type { IssueFilter } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { type Category, LANES, readPriority } from "../../../../libs/domain/issues/vocabulary.js";
import { invalidField, withinLimit } from "../arguments.js";
import { LANES_OF_CATEGORY, normalizeStatus, readCategory } from "./statuses.js";

/** A validated `IssueFilter`. A field that is empty or undefined matches every issue. */
export interface Filter {
  readonly category: Category | undefined;
  readonly lane: number | undefined;
  readonly priority: number | undefined;
  readonly type: string;
  readonly assignee: string;
  readonly label: string;
  readonly q: string;
  readonly ready: boolean;
}

export function readFilter(given: Partial<IssueFilter> = {}, lane = ""): Filter {
  const { status = "", priority = "", type = "", assignee = "", label = "", q = "", ready = false } = given;
  const filter = { category: readCategory(status), priority: readPriority(priority), type, assignee, label, ready };
  if (status.trim() !== "" && filter.category === undefined) {
    const message = `The status filter ${quote(status)} is not a category: use open, in_progress or closed.`;
    throw invalidField("filter.status", message);
  }
  if (priority.trim() !== "" && filter.priority === undefined) {
    const message = `The priority filter ${quote(priority)} is unknown: use 0 (the highest) to 4, or P0 to P4.`;
    throw invalidField("filter.priority", message);
  }
  return { ...filter, lane: readLane(lane), q: withinLimit("q", q.trim()) };
}

function readLane(given: string): number | undefined {
  if (given.trim() === "") return undefined;
  const lane = LANES.findIndex((name) => normalizeStatus(name) === normalizeStatus(given));
  if (lane >= 0) return lane;
  throw invalidField("lane", `There is no lane ${quote(given)}: use one of ${LANES.join(", ")}.`);
}

/** Whether a filter tests more than category, lane and readiness, which have their own indexes and stored counts. */
export function isNarrowed({ priority, type, assignee, label, q }: Filter): boolean {
  return priority !== undefined || type !== "" || assignee !== "" || label !== "" || q !== "";
}

/** The lanes that can contain a matching issue. */
export function lanesOf({ category, ready }: Filter): readonly number[] {
  if (category) return LANES_OF_CATEGORY[category];
  return ready ? LANES_OF_CATEGORY.open : [...LANES.keys()];
}
