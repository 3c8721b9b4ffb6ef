import { readDuration } from "../../../../libs/contracts/duration.js";
import type { IssueFilter } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../../libs/domain/issues/read-time.js";
import { type Category, LANES, readDeliver, readPriority } from "../../../../libs/domain/issues/vocabulary.js";
import { invalidField, withinLimit } from "../arguments.js";
import { LANES_OF_CATEGORY, normalizeStatus, readCategory } from "./statuses.js";

/** A validated `IssueFilter`. A field that is empty or undefined matches every issue. */
export interface Filter {
  readonly category: Category | undefined;
  readonly lane: number | undefined;
  readonly priority: number | undefined;
  readonly type: string;
  /** As it is stored, so the empty text stands for a change. */
  readonly deliver: string | undefined;
  readonly assignee: string;
  readonly labels: readonly string[];
  readonly priorities: readonly number[];
  /** Names of statuses or of categories. */
  readonly statuses: readonly string[];
  readonly parent: string;
  readonly unassigned: boolean;
  /** A time in UTC, or a number of milliseconds before now. */
  readonly updatedSince: string | number | undefined;
  /** Texts that must all be part of the id or title. */
  readonly texts: readonly string[];
  readonly ready: boolean;
}

const MAX_VALUES = 64;

export function readFilter(given: Partial<IssueFilter> = {}, lane = ""): Filter {
  const { status = "", priority = "", type = "", assignee = "", label = "", q = "", words = "" } = given;
  const statuses = distinct("statuses", given.statuses).map((name) => name.trim());
  // A single category can use the stored counts.
  const onlyCategory = status.trim() === "" && statuses.length === 1 ? readCategory(statuses[0] ?? "") : undefined;
  const category = onlyCategory ?? readCategory(status);
  if (status.trim() !== "" && category === undefined) {
    const message = `The status filter ${quote(status)} is not a category: use open, in_progress or closed, or name it in statuses.`;
    throw invalidField("filter.status", message);
  }
  const priorities = distinct("priorities", given.priorities).map((text) => priorityOf("priorities", text));
  // A single priority can use the index on rank.
  const onlyPriority = priority.trim() === "" && priorities.length === 1 ? priorities.pop() : undefined;
  return {
    category,
    lane: readLane(lane),
    priority: priority.trim() === "" ? onlyPriority : priorityOf("priority", priority),
    priorities,
    type,
    deliver: deliverOf(given.deliver?.trim() ?? ""),
    assignee,
    labels: distinct("labels", [label, ...(given.labels ?? [])]),
    statuses: onlyCategory ? [] : statuses,
    parent: given.parent?.trim() ?? "",
    unassigned: given.unassigned ?? false,
    updatedSince: readSince(given.updated_since?.trim() ?? ""),
    texts: distinct("words", [withinLimit("q", q.trim()), ...withinLimit("words", words).split(/\s+/)]),
    ready: given.ready ?? false,
  };
}

function distinct(field: string, given: readonly string[] = []): string[] {
  const values = [...new Set(given)].filter((value) => value !== "");
  if (values.length <= MAX_VALUES) return values;
  throw invalidField(`filter.${field}`, `The filter has over ${MAX_VALUES} ${field}: use fewer.`);
}

function priorityOf(field: string, text: string): number {
  const priority = readPriority(text);
  if (priority !== undefined) return priority;
  const message = `The priority filter ${quote(text)} is unknown: use 0 (the highest) to 4, or P0 to P4.`;
  throw invalidField(`filter.${field}`, message);
}

function deliverOf(text: string): string | undefined {
  if (text === "") return undefined;
  const deliver = readDeliver(text);
  if (deliver !== undefined) return deliver;
  throw invalidField("filter.deliver", `The deliver filter ${quote(text)} is unknown: use change, plan or report.`);
}

function readSince(text: string): string | number | undefined {
  if (text === "") return undefined;
  // A bare number could be a year, so a duration needs a unit.
  const since = readTimeOrDate(text) ?? (/^\d+$/.test(text) ? undefined : readDuration(text));
  if (since !== undefined) return since;
  const message = `updated_since ${quote(text)} is not a time: write it like 2030-01-31, 2030-01-31T09:00:00Z or 2d.`;
  throw invalidField("filter.updated_since", message);
}

function readLane(given: string): number | undefined {
  if (given.trim() === "") return undefined;
  const lane = LANES.findIndex((name) => normalizeStatus(name) === normalizeStatus(given));
  if (lane >= 0) return lane;
  throw invalidField("lane", `There is no lane ${quote(given)}: use one of ${LANES.join(", ")}.`);
}

/** Whether a filter tests more than category, lane and readiness, which have their own indexes and stored counts. */
export function isNarrowed(filter: Filter): boolean {
  const { priority, updatedSince, unassigned, type, assignee, parent, labels, priorities, statuses, texts } = filter;
  const textsAndLists = [type, assignee, parent, labels, priorities, statuses, texts];
  return (
    [priority, updatedSince, filter.deliver].some((value) => value !== undefined) ||
    unassigned ||
    textsAndLists.some(({ length }) => length > 0)
  );
}

/** The lanes that can contain a matching issue. */
export function lanesOf({ category, ready }: Filter): readonly number[] {
  if (category) return LANES_OF_CATEGORY[category];
  return ready ? LANES_OF_CATEGORY.open : [...LANES.keys()];
}
