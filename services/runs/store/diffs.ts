import { sql } from "kysely";
import { RunDiff } from "../../../libs/contracts/index.js";
import type { RunsDatabase } from "./tables.js";

/** Replaces a run's diff. The run's transcript must have been opened. */
export async function saveDiff(db: RunsDatabase, diff: RunDiff): Promise<void> {
  await sql`
    with head as (
      update transcripts set diff_saved_at = ${diff.saved_at}, updated_at = ${Date.parse(diff.saved_at)}
      where run_id = ${diff.run_id} returning run_id
    )
    insert into diffs (run_id, diff) select run_id, ${Buffer.from(RunDiff.encode(diff).finish())}::bytea from head
    on conflict (run_id) do update set diff = excluded.diff`.execute(db);
}

/** Returns the diff of the first of these runs that has one. */
export async function firstDiff(
  db: RunsDatabase,
  repositoryId: string,
  runIds: string[],
): Promise<RunDiff | undefined> {
  const { rows } = await sql<{ diff: Buffer }>`
    select diff from diffs join transcripts using (run_id)
    where run_id = any(${runIds}::text[]) and repository_id = ${repositoryId}
    order by array_position(${runIds}::text[], run_id) limit 1`.execute(db);
  return rows[0] && RunDiff.decode(rows[0].diff);
}
