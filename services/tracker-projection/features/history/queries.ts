import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { type Comment, HistoryEntry } from "../../../../libs/contracts/index.js";
import type { HistoryRow } from "../../model/rows/history.js";
import { partsOf } from "../../model/rows/keys.js";
import { HISTORY_COLUMNS, type TrackerTables } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";

export type HistoryQuery = SelectQueryBuilder<TrackerTables, "history", HistoryRow>;

const BYTES_PER_PAGE = 2 * 1024 * 1024;

/** Queries the history up to the state's position, without the comments that had been edited or deleted by then. */
export function historyAt(state: TrackerState): HistoryQuery {
  return everWritten(state).where(isCurrent(state));
}

/** Returns all comments of these issues, oldest first within each issue. */
export async function commentsOf(state: TrackerState, issueKeys: readonly string[]): Promise<HistoryRow[]> {
  return (await commentVersionsOf(state, issueKeys)).filter(({ is_current }) => is_current);
}

/** Like `commentsOf`, and with the texts that have been edited or deleted. */
export async function commentVersionsOf(
  state: TrackerState,
  issueKeys: readonly string[],
): Promise<(HistoryRow & { is_current: boolean })[]> {
  if (issueKeys.length === 0) return [];
  return everWritten(state)
    .select(isCurrent(state).as("is_current"))
    .where(sql<boolean>`issue_key = any(${issueKeys}) and kind = 'comment'`)
    .orderBy(sql`issue_key, at, position, part`)
    .execute();
}

function everWritten({ trx, at }: TrackerState): HistoryQuery {
  const query = trx.selectFrom("history").select(HISTORY_COLUMNS);
  return at === undefined ? query : query.where("position", "<=", at);
}

function isCurrent({ at }: TrackerState): RawBuilder<boolean> {
  return at === undefined ? sql`(until is null)` : sql`(until is null or until > ${at})`;
}

/** Returns up to `limit` rows in the given order. Long texts make the page shorter, but it always has the first row. */
export async function readPage(
  state: TrackerState,
  query: HistoryQuery,
  order: string,
  limit: number,
): Promise<{ rows: HistoryRow[]; hasMore: boolean }> {
  const by = sql.raw(order);
  const { rows } = await sql<HistoryRow & { found: number }>`
    select * from (
      select *, count(*) over () as found, sum(octet_length(text)) over (order by ${by}) - octet_length(text) as bytes_before
      from ${query.orderBy(by).limit(limit + 1)} candidates
    ) sized
    where bytes_before < ${BYTES_PER_PAGE} order by ${by} limit ${limit}`.execute(state.trx);
  return { rows, hasMore: (rows[0]?.found ?? 0) > rows.length };
}

export function toHistoryEntry(row: HistoryRow): HistoryEntry {
  const issue_id = row.issue_key && partsOf(row.issue_key).id;
  return HistoryEntry.fromPartial({ ...row, ref: String(row.position), issue_id, run_id: row.run_id || undefined });
}

export function toComment({ actor, text, created_at, run_id }: HistoryRow): Comment {
  return { author: actor, text, created_at, run_id: run_id || undefined };
}
