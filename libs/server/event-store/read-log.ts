import { type Expression, type Kysely, sql } from "kysely";
import { Event } from "../../contracts/index.js";
import { DATABASE_TIME } from "./clock.js";
import type { LogTables } from "./log-tables.js";

/** An event, and the bytes that it is stored and published as. */
export interface StoredEvent {
  readonly event: Event;
  readonly envelope: Uint8Array;
}

export const EVENTS_PER_PAGE = 500;
const BYTES_PER_PAGE = 4 * 1024 * 1024;

/** Reads a stream's events after a position: at most `limit`, and fewer if they are large, but always the first. */
export async function readEvents(
  db: Kysely<LogTables>,
  streamId: string,
  after: number,
  limit = EVENTS_PER_PAGE,
): Promise<StoredEvent[]> {
  const envelopes = await readEnvelopes(db, streamId, after, limit);
  return envelopes.map((envelope) => ({ envelope, event: Event.decode(envelope) }));
}

/** Like `readEvents`, without decoding them. */
export async function readEnvelopes(
  db: Kysely<LogTables>,
  streamId: string,
  after: number,
  limit: number,
): Promise<Buffer[]> {
  const { rows } = await sql<{ envelope: Buffer }>`
    select envelope from (
      select position, envelope, sum(size) over (order by position) - size as bytes_before
      from events where stream_id = ${streamId} and position > ${after} and position <= ${after + limit}
    ) page
    where bytes_before < ${BYTES_PER_PAGE} order by position`.execute(db);
  return rows.map(({ envelope }) => envelope);
}

/** Reads up to `pages` pages of events, and fewer once they have the size that one page may have. */
export async function readPages(
  db: Kysely<LogTables>,
  streamId: string,
  after: number,
  pages: number,
): Promise<Event[]> {
  const events: Event[] = [];
  for (
    let [read, bytes] = [0, 0];
    events.length === read * EVENTS_PER_PAGE && read < pages && bytes < BYTES_PER_PAGE;
    read++
  ) {
    for (const { event, envelope } of await readEvents(db, streamId, after + events.length)) {
      events.push(event);
      bytes += envelope.length;
    }
  }
  return events;
}

/** The position of a stream's newest event, or 0. */
export async function readHead(db: Kysely<LogTables>, streamId: string): Promise<number> {
  const row = await db.selectFrom("streams").select("head").where("id", "=", streamId).executeTakeFirst();
  return row?.head ?? 0;
}

/** The sum of the streams' heads. It changes with every event, and is one row to read however many streams there are. */
export async function readTotal(db: Kysely<LogTables>, among: Expression<boolean> = sql`true`): Promise<number> {
  const { rows } = await sql<{ total: number }>`
    select coalesce(sum(head), 0)::bigint as total from streams where ${among}`.execute(db);
  return rows[0]?.total ?? 0;
}

/**
 * Returns the position of the last event at or before a time. Times never decrease between two clock steps, so each such
 * range gets a binary search, and the latest event that is found wins. A newest event that is dated in the future counts
 * from the moment at which the stream's time was set back.
 */
export async function positionAtTime(db: Kysely<LogTables>, streamId: string, time: number): Promise<number> {
  const { rows } = await sql<{ position: number | null }>`
    with recursive cuts (cut) as (
      select 0::bigint
      union select position from clock_steps where stream_id = ${streamId}
      union select head from streams where id = ${streamId}
    ), bounds (low, high, low_time) as (
      select cut, lead(cut) over (order by cut), null::bigint from cuts
      union all
      select
        case when time <= ${time} then position else low end,
        case when time <= ${time} then high else position - 1 end,
        case when time <= ${time} then time else low_time end
      from bounds, lateral (
        select position, time from events where stream_id = ${streamId} and position = (low + high + 1) / 2 limit 1
      ) middle
      where low < high
    )
    select coalesce(
      (
        select head from streams, lateral (
          select time from events where stream_id = ${streamId} and position = head limit 1
        ) newest
        where id = ${streamId} and case when time > ${DATABASE_TIME} then head_time else time end <= ${time}
      ),
      (select low from bounds where low = high and low_time is not null order by low_time desc, low desc limit 1)
    ) as position`.execute(db);
  return rows[0]?.position ?? 0;
}
