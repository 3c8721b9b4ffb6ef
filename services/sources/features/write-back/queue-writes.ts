import { sql } from "kysely";
import type { Event } from "../../../../libs/contracts/index.js";
import type { OperatorConfig } from "../../../../libs/server/config/operator-config.js";
import { decideWrite } from "../../model/decide-write-back.js";
import type { Database } from "../../store/tables.js";

/** Queues the writes that the tracker's events call for, for the sources that have `write_back` on. */
export async function queueWrites(trx: Database, repository_id: string, events: readonly Event[]): Promise<void> {
  const writes = events.flatMap(decideWrite).map((write) => ({ ...write, repository_id }));
  if (writes.length === 0) return;
  const sources = await trx
    .selectFrom("sources")
    .select(["source", "write_back_since"])
    .where("repository_id", "=", repository_id)
    .execute();
  const since = new Map(sources.map(({ source, write_back_since }) => [source, write_back_since]));
  const wanted = writes.filter(
    ({ source, created_at }) => Date.parse(created_at) >= (since.get(source) ?? Number.POSITIVE_INFINITY),
  );
  if (wanted.length > 0) await trx.insertInto("pending_writes").values(wanted).execute();
}

/** Records when `write_back` was turned on for each source, so that earlier events are not written back. */
export async function recordWriteBackStart(db: Database, { sources }: OperatorConfig, now: number): Promise<void> {
  const writers = Object.entries(sources).flatMap(([name, { write_back, repository }]) =>
    write_back ? `${name} ${repository.toLowerCase()}` : [],
  );
  // The configuration may use any name that the repository has had.
  const names = sql`sources.repository || (select repository || former_names from streams where id = repository_id)`;
  const isWriter = sql`exists (select from unnest(${names}) as name where source || ' ' || lower(name) = any(${writers}))`;
  const since = sql`case when ${isWriter} then coalesce(write_back_since, ${now}) end`;
  await sql`update sources set write_back_since = ${since}`.execute(db);
}
