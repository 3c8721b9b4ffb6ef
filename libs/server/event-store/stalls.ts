import { type Kysely, sql } from "kysely";
import { DATABASE_TIME } from "./clock.js";

/** A transaction that takes this long is recorded as a stall: a time in which its stream took no other write. */
export const MIN_STALL_MS = 500;

/** A stall is recorded this often while it lasts, because a crash could leave nobody to record it at its end. */
const RECORD_EVERY_MS = 1_000;

/** Runs a stream's transaction, and records it as a stall if it takes long, even if it is rolled back. */
export async function withStallRecorded<Tables>(
  db: Kysely<Tables>,
  streamId: string,
  transact: () => Promise<void>,
): Promise<void> {
  const startedAt = performance.now();
  let fromTime: number | undefined;
  let recording: Promise<void> | undefined;
  const record = async (): Promise<void> => {
    // This fails only if the database takes no writes, which is an outage of all streams.
    fromTime = await saveStall(db, streamId, performance.now() - startedAt, fromTime).catch(() => fromTime);
    recording = undefined;
  };
  const timer = setInterval(() => {
    recording ??= record();
  }, RECORD_EVERY_MS);
  await transact().finally(() => clearInterval(timer));
  if (performance.now() - startedAt < MIN_STALL_MS) return;
  await recording;
  await record();
}

/**
 * Stores a stall that has lasted until now, and returns its start. The times are PostgreSQL's, so that replicas agree.
 *
 * @param fromTime The stall's start, if it has been stored before.
 */
async function saveStall<Tables>(
  db: Kysely<Tables>,
  streamId: string,
  lengthMs: number,
  fromTime: number | undefined,
): Promise<number | undefined> {
  const statement =
    fromTime === undefined
      ? sql`
        insert into stalls (stream_id, from_time, until_time)
        select ${streamId}, time - ${Math.round(lengthMs)}, time from (select ${DATABASE_TIME} as time) clock`
      : sql`
        update stalls set until_time = ${DATABASE_TIME}
        where stream_id = ${streamId} and from_time = ${fromTime} and until_time >= ${fromTime}`;
  const { rows } = await sql<{ from_time: number }>`${statement} returning from_time`.execute(db);
  return rows[0]?.from_time;
}

/** Deletes each stall that has been over for a day longer than it lasted. */
export async function pruneStalls<Tables>(db: Kysely<Tables>): Promise<void> {
  await sql`delete from stalls where 2 * until_time - from_time < ${DATABASE_TIME} - 86400000`.execute(db);
}
