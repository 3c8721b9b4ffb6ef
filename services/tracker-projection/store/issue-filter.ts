import { type RawBuilder, sql } from "kysely";
import { fold } from "../../../libs/common/text/fold.js";
import { type Filter, lanesOf, readFilter } from "../model/issues/filter.js";
import type { Query } from "./caches/reader.js";
import type { TrackerState } from "./tracker-state.js";
import { trigramsOf } from "./trigrams.js";

/**
 * Queries the issues that match a filter. Each condition repeats the predicate of the partial index that it should use.
 */
export function matching(state: TrackerState, filter: Filter = readFilter()): Query<"issues"> {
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
    q && sql<boolean>`issues.key in (select key from ${state.table("issue_words")} where ${containsText(q)})`,
  ];
  return conditions.reduce<Query<"issues">>(
    (query, condition) => (condition ? query.where(condition) : query),
    state.inRepository("issues"),
  );
}

/** A condition on `issue_words`: the id or the title contains this text, in any letter case. There are no wildcards. */
export function containsText(text: string): RawBuilder<boolean> {
  const needle = fold(text);
  const trigrams = trigramsOf(needle);
  const exact = sql<boolean>`strpos(issue_words.needle, ${needle}) > 0`;
  return trigrams.length > 0 ? sql<boolean>`issue_words.trigrams @> ${trigrams}::integer[] and ${exact}` : exact;
}
