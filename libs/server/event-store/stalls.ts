import { type Kysely, sql } from "kysely";
import { DATABASE_TIME } from "./clock.js";

/** A transaction that takes this long is recorded as a stall: a time in which its stream took no other write. */
export const MIN_STALL_MS = 500;

/** Records a stall that has just ended. Its times are PostgreSQL's, so that replicas agree on them. */
export async function recordStall<Tables>(db: Kysely<Tables>, streamId: string, lengthMs: number): Promise<void> {
  await sql`
    insert into stalls (stream_id, from_time, until_time)
    select ${streamId}, time - ${Math.round(lengthMs)}, time from (select ${DATABASE_TIME} as time) clock`.execute(db);
}

/** Deletes each stall that has been over for a day longer than it lasted. */
export async function pruneStalls<Tables>(db: Kysely<Tables>): Promise<void> {
  await sql`delete from stalls where 2 * until_time - from_time < ${DATABASE_TIME} - 86400000`.execute(db);
}
