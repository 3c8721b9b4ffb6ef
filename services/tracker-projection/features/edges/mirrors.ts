import { sql } from "kysely";
import { columnList } from "../../../../libs/server/sql/row-statements.js";
import { decideMirror } from "../../model/readiness/decide-mirror.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { keyOf, partsOf, repositoryOf } from "../../model/rows/keys.js";
import { TABLES } from "../../store/tables.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import type { BackgroundJob } from "../background-jobs.js";

const BATCH = 1_000;

/** Appends a `FarEndChanged` event for each of these mirrors that differs from its real issue. */
export async function refreshMirrors(
  { view, trx, append }: TrackerSession,
  mirrorKeys: readonly string[],
): Promise<void> {
  const farKeyOf = (mirrorKey: string): string => keyOf(partsOf(mirrorKey).farRepositoryId, partsOf(mirrorKey).id);
  await view.issues.load(mirrorKeys);
  // This is one statement, so that each issue and its log's position are read at the same moment.
  const { rows } = await sql<IssueRow & { head: number }>`
    select ${columnList(TABLES.issues.columns)}, (select head from streams where id = repository_id)
    from issues where key = any(${mirrorKeys.map(farKeyOf)})`.execute(trx);
  const farEnds = new Map(rows.map((far) => [far.key, far]));
  for (const key of mirrorKeys) {
    const far = farEnds.get(farKeyOf(key));
    if (far) await append(...decideMirror(view.node(key), far, far.head));
  }
}

/**
 * Copies an issue's changes to its mirrors in other repositories. The transaction that changed the issue also listed
 * those mirrors in `stale_mirrors`, so no change is lost in a crash.
 */
export const followFarEnds: BackgroundJob<{ id: number; mirror_key: string; repository_id: string }> = {
  name: "follow issues in other repositories",

  async find(db, _now, busy) {
    const stale = await db
      .selectFrom("stale_mirrors")
      .select(["id", "mirror_key"])
      .where(sql<boolean>`split_part(mirror_key, '>', 1) <> all(${busy})`)
      .orderBy("id")
      .limit(BATCH)
      .execute();
    return stale.map((entry) => ({ ...entry, repository_id: repositoryOf(entry.mirror_key) }));
  },

  async perform(session, stale) {
    const keys = [...new Set(stale.map(({ mirror_key }) => mirror_key))];
    await session.view.issues.load(keys);
    const inUse = keys.filter((key) => session.view.node(key).edges_in > 0);
    await refreshMirrors(session, inUse);
    await sql`delete from stale_mirrors where id = any(${stale.map(({ id }) => id)})`.execute(session.trx);
  },
};
