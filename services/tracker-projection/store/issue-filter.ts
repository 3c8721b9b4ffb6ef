import { type RawBuilder, sql } from "kysely";
import { fold } from "../../../libs/common/text/fold.js";
import { quote } from "../../../libs/contracts/refusal.js";
import { invalidField } from "../model/arguments.js";
import { PARENT } from "../model/edges/edge-types.js";
import { type Filter, lanesOf, readFilter } from "../model/issues/filter.js";
import { BUILT_IN_STATUSES, knownCategory, normalizeStatus, readCategory } from "../model/issues/statuses.js";
import { sortableTime, timeOfMs } from "../model/time.js";
import type { Query } from "./caches/reader.js";
import type { TrackerState } from "./tracker-state.js";
import { trigramsOf } from "./trigrams.js";

/** Without the final `Z`, times with different numbers of decimals sort correctly as text. */
export const UPDATED_AT = sql<string>`rtrim(issues.updated_at, 'Z') collate "C"`;

/** Queries the issues that match a filter. */
export function matching(state: TrackerState, filter: Filter = readFilter()): Query<"issues"> {
  return conditionsOf(state, filter).reduce<Query<"issues">>(
    (query, condition) => query.where(condition),
    state.inRepository("issues"),
  );
}

/** A filter's conditions on `issues`. Each repeats the predicate of the partial index that it should use. */
export function conditionsOf(state: TrackerState, filter: Filter): RawBuilder<boolean>[] {
  const { category, lane, priority, type, assignee, labels, priorities, statuses, parent, updatedSince, texts, ready } =
    filter;
  const conditions = [
    ready ? sql<boolean>`issues.ready` : sql<boolean>`issues.live`,
    (category || (priority !== undefined && !ready)) &&
      sql<boolean>`issues.lane in (${sql.raw(lanesOf(filter).join(", "))})`,
    lane !== undefined && sql<boolean>`issues.lane = ${sql.lit(lane)}`,
    priority !== undefined &&
      sql<boolean>`issues.rank >= ${String(priority)} and issues.rank < ${String(priority + 1)}`,
    type && sql<boolean>`issues.live and issues.issue_type = ${type}`,
    assignee && sql<boolean>`issues.live and issues.assignee <> '' and issues.assignee = ${assignee}`,
    filter.deliver !== undefined && sql<boolean>`issues.deliver = ${filter.deliver}`,
    filter.unassigned && sql<boolean>`issues.assignee = ''`,
    labels.length > 0 && sql<boolean>`issues.live and issues.labels <> '{}' and issues.labels @> ${labels}::text[]`,
    priorities.length > 0 && sql<boolean>`issues.priority = any(${priorities}::smallint[])`,
    statuses.length > 0 && hasAnyStatus(statuses),
    parent &&
      sql<boolean>`issues.key in (
        select from_key from ${state.table("edges")} where to_key = ${state.key(parent)} and type = ${PARENT})`,
    updatedSince !== undefined && sql<boolean>`${UPDATED_AT} >= ${comparableTime(updatedSince)}`,
    texts.length > 0 &&
      sql<boolean>`issues.key in (
        select key from ${state.table("issue_words")} where ${sql.join(texts.map(containsText), sql` and `)})`,
  ];
  return conditions.flatMap((condition) => condition || []);
}

function hasAnyStatus(names: readonly string[]): RawBuilder<boolean> {
  const categories = names.flatMap((name) => readCategory(name) ?? []);
  const statuses = names.flatMap((name) => [name, normalizeStatus(name)]);
  return sql<boolean>`(issues.category = any(${categories}::text[]) or issues.status = any(${statuses}::text[]))`;
}

/** Writes a time like `UPDATED_AT`, and without trailing zeros, so that it sorts first among the texts of one instant. */
function comparableTime(since: string | number): string {
  const time = typeof since === "string" ? since : timeOfMs(Date.now() - since);
  return sortableTime(time).replace(/\.?0*$/, "");
}

/** Refuses a filter whose parent or status does not exist, because a typing error would otherwise just match nothing. */
export async function checkFilter(state: TrackerState, { parent, statuses }: Filter): Promise<void> {
  if (parent) await state.issue(parent);
  for (const name of statuses) {
    const { settings } = await state.repository();
    if (knownCategory(name, settings) ?? knownCategory(normalizeStatus(name), settings)) continue;
    if (
      await matching(state)
        .where(hasAnyStatus([name]))
        .select("key")
        .limit(1)
        .executeTakeFirst()
    )
      continue;
    const known = [...BUILT_IN_STATUSES.keys(), ...Object.keys(settings.statuses)].join(", ");
    throw invalidField("filter.statuses", `No issue has the status ${quote(name)}: use one of ${known}.`);
  }
}

/** A condition on `issue_words`: the id or the title contains this text, in any letter case. There are no wildcards. */
export function containsText(text: string): RawBuilder<boolean> {
  const needle = fold(text);
  const trigrams = trigramsOf(needle);
  const exact = sql<boolean>`strpos(issue_words.needle, ${needle}) > 0`;
  return trigrams.length > 0 ? sql<boolean>`issue_words.trigrams @> ${trigrams}::integer[] and ${exact}` : exact;
}
