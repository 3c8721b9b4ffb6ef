import { type SelectQueryBuilder, sql } from "kysely";
import type { HistoryEntry } from "../../../../libs/contracts/index.js";
import { partsOf } from "../../model/rows/keys.js";
import type { HistoryRow, TrackerTables } from "../../store/tables.js";
import { HISTORY_COLUMNS } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";

export type HistoryQuery = SelectQueryBuilder<TrackerTables, "history", HistoryRow>;

const BYTES_PER_PAGE = 2 * 1024 * 1024;

/** All history up to the state's position. */
export function historyAt({ reader: { trx, at } }: TrackerState): HistoryQuery {
  const query = trx.selectFrom("history").select(HISTORY_COLUMNS);
  return at === undefined ? query : query.where("position", "<=", at);
}

/** All comments of these issues, each issue's oldest first. */
export async function commentsOf(state: TrackerState, issueKeys: readonly string[]): Promise<HistoryRow[]> {
  if (issueKeys.length === 0) return [];
  return historyAt(state)
    .where(sql<boolean>`issue_key = any(${issueKeys}) and kind = 'comment'`)
    .orderBy(sql`issue_key, at, position, part`)
    .execute();
}

/** The first rows of a query in some order: at most `limit`, fewer if their texts are long, and one at least. */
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
    where bytes_before < ${BYTES_PER_PAGE} order by ${by} limit ${limit}`.execute(state.reader.trx);
  return { rows, hasMore: (rows[0]?.found ?? 0) > rows.length };
}

export function toHistoryEntry({
  kind,
  event,
  actor,
  agent,
  summary,
  text,
  created_at,
  position,
  issue_key,
}: HistoryRow): HistoryEntry {
  return {
    kind,
    event,
    actor,
    agent,
    summary,
    text,
    created_at,
    ref: String(position),
    issue_id: issue_key && partsOf(issue_key).id,
  };
}
