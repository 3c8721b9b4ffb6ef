import { sql } from "kysely";
import type { IssueFilter } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { readPriority } from "../../../../libs/domain/issues/vocabulary.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { withinLimit } from "../../model/arguments.js";
import { LANES, LANES_OF_CATEGORY, readCategory, statusSpelling } from "../../model/issues/statuses.js";
import type { Query } from "../../store/reader.js";
import type { Category, RepositoryRow } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";
import { holdsText } from "../search/conditions.js";

/** A caller's filter, checked. An empty text does not narrow. */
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
    throw new Refusal("invalid_argument", message, { field: "filter.status" });
  }
  if (priority.trim() !== "" && filter.priority === undefined) {
    const message = `The priority filter ${quote(priority)} is unknown: use 0 (the highest) to 4, or P0 to P4.`;
    throw new Refusal("invalid_argument", message, { field: "filter.priority" });
  }
  return { ...filter, lane: readLane(lane), q: withinLimit("q", q.trim()) };
}

function readLane(given: string): number | undefined {
  if (given.trim() === "") return undefined;
  const lane = LANES.findIndex((name) => statusSpelling(name) === statusSpelling(given));
  if (lane >= 0) return lane;
  const message = `There is no lane ${quote(given)}: use one of ${LANES.join(", ")}.`;
  throw new Refusal("invalid_argument", message, { field: "lane" });
}

/** Whether it asks for more than a category or readiness, which have counts and indexes of their own. */
export function isNarrowed({ priority, type, assignee, label, q }: Filter): boolean {
  return priority !== undefined || type !== "" || assignee !== "" || label !== "" || q !== "";
}

/** The lanes in which an issue that matches can be. */
export function lanesOf({ category, ready }: Filter): readonly number[] {
  if (category) return LANES_OF_CATEGORY[category];
  return ready ? LANES_OF_CATEGORY.open : [...LANES.keys()];
}

/** The repository's issues that match. Each condition repeats the predicate of the index that is meant for it. */
export function matching(state: TrackerState, filter: Filter): Query<"issues"> {
  const { category, lane, priority, type, assignee, label, q, ready } = filter;
  const conditions = [
    ready ? sql<boolean>`issues.ready` : sql<boolean>`issues.live`,
    (category || (priority !== undefined && !ready)) &&
      sql<boolean>`issues.lane in (${sql.raw(lanesOf(filter).join(", "))})`,
    lane !== undefined && sql<boolean>`issues.lane = ${sql.lit(lane)}`,
    priority !== undefined &&
      sql<boolean>`issues.rank >= ${String(priority)} and issues.rank < ${String(priority + 1)}`,
    type && sql<boolean>`issues.live and issues.issue_type = ${type}`,
    assignee && sql<boolean>`issues.live and issues.assignee <> '' and issues.assignee = ${assignee}`,
    label && sql<boolean>`issues.live and issues.labels <> '{}' and issues.labels @> ${[label]}::text[]`,
    q && sql<boolean>`issues.key in (select key from ${state.reader.table("issue_words")} where ${holdsText(q)})`,
  ];
  return conditions.reduce<Query<"issues">>(
    (query, condition) => (condition ? query.where(condition) : query),
    state.reader.from("issues").where("issues.repository_id", "=", state.repositoryId),
  );
}

export function totalOf({ open, in_progress, closed }: RepositoryRow): number {
  return open + in_progress + closed;
}

/** How many match, exactly. The common counts are kept, and only the others are counted. */
export async function countMatching(state: TrackerState, filter: Filter): Promise<number> {
  if (isNarrowed(filter)) return count(state, filter);
  if (filter.lane !== undefined) return countLane(state, filter, filter.lane);
  const repository = await state.repository();
  if (filter.ready) return (filter.category ?? "open") === "open" ? repository.ready : 0;
  return filter.category ? repository[filter.category] : totalOf(repository);
}

/** Only categories have kept counts. Of the two open lanes the smaller is counted, and the other is the rest. */
async function countLane(state: TrackerState, filter: Filter, lane: number): Promise<number> {
  const name = LANES[lane];
  const category = name === "Rolling" ? "in_progress" : name === "Past Stand" ? "closed" : "open";
  if ((filter.category ?? category) !== category) return 0;
  const inCategory = await countMatching(state, { ...filter, category, lane: undefined });
  if (category !== "open") return inCategory;
  const stalled = await count(state, { ...filter, lane: LANES.indexOf("Stalled") });
  return name === "Stalled" ? stalled : inCategory - stalled;
}

async function count(state: TrackerState, filter: Filter): Promise<number> {
  const counted = matching(state, filter).select(sql<number>`count(*)`.as("count")).modifyEnd(REPLAN);
  return (await counted.executeTakeFirstOrThrow()).count;
}
