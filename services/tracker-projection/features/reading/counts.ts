import { sql } from "kysely";
import { CATEGORIES, LANES } from "../../../../libs/domain/issues/vocabulary.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { type Filter, isNarrowed } from "../../model/issues/filter.js";
import { LANES_OF_CATEGORY } from "../../model/issues/statuses.js";
import type { RepositoryRow } from "../../model/rows/repository.js";
import { matching } from "../../store/issue-filter.js";
import type { TrackerState } from "../../store/tracker-state.js";

export function totalOf({ open, in_progress, closed }: RepositoryRow): number {
  return open + in_progress + closed;
}

/** Returns the exact number of matching issues. It uses the counts in the repository's row where it can. */
export async function countMatching(state: TrackerState, filter: Filter): Promise<number> {
  if (isNarrowed(filter)) return count(state, filter);
  if (filter.lane !== undefined) return countLane(state, filter, filter.lane);
  const repository = await state.repository();
  if (filter.ready) return (filter.category ?? "open") === "open" ? repository.ready : 0;
  return filter.category ? repository[filter.category] : totalOf(repository);
}

/**
 * Counts are stored only per category. Of the two open lanes, the usually smaller one is counted and then subtracted.
 */
async function countLane(state: TrackerState, filter: Filter, lane: number): Promise<number> {
  const category = CATEGORIES.find((some) => LANES_OF_CATEGORY[some].includes(lane));
  if ((filter.category ?? category) !== category) return 0;
  const inCategory = await countMatching(state, { ...filter, category, lane: undefined });
  if (category !== "open") return inCategory;
  const stalled = await count(state, { ...filter, lane: LANES.indexOf("Stalled") });
  return LANES[lane] === "Stalled" ? stalled : inCategory - stalled;
}

async function count(state: TrackerState, filter: Filter): Promise<number> {
  const counted = matching(state, filter).select(sql<number>`count(*)`.as("count")).modifyEnd(REPLAN);
  return (await counted.executeTakeFirstOrThrow()).count;
}
