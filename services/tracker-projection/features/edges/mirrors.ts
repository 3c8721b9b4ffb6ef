import { sql } from "kysely";
import { columnList } from "../../../../libs/server/sql/row-statements.js";
import { decideMirror } from "../../model/readiness/decide-mirror.js";
import { keyOf, partsOf } from "../../model/rows/keys.js";
import { TABLES } from "../../store/blank-rows.js";
import type { IssueRow } from "../../store/tables.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import type { Chore } from "../background-jobs.js";

const BATCH = 1_000;

/** Records in this repository's stream how the far ends behind these mirrors now stand. */
export async function refreshMirrors(
  { view, trx, append }: TrackerSession,
  mirrorKeys: readonly string[],
): Promise<void> {
  const farKeyOf = (mirrorKey: string): string => keyOf(partsOf(mirrorKey).farRepositoryId, partsOf(mirrorKey).id);
  await view.issues.load(mirrorKeys);
  // One statement, so that the state and the position are of the same moment.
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
 * Carries an issue's changes to the repositories that depend on it. The transaction that changed it has listed its
 * mirrors in `stale_mirrors`, so a crash in between loses nothing.
 */
export const followFarEnds: Chore<{ id: number; mirror_key: string; repository_id: string }> = {
  name: "follow issues in other repositories",

  async find(db) {
    const stale = await db
      .selectFrom("stale_mirrors")
      .select(["id", "mirror_key"])
      .orderBy("id")
      .limit(BATCH)
      .execute();
    return stale.map((entry) => ({ ...entry, repository_id: partsOf(entry.mirror_key).repositoryId }));
  },

  async perform(session, stale) {
    const keys = [...new Set(stale.map(({ mirror_key }) => mirror_key))];
    await session.view.issues.load(keys);
    await refreshMirrors(
      session,
      keys.filter((key) => session.view.node(key).edges_in > 0),
    );
    await sql`delete from stale_mirrors where id = any(${stale.map(({ id }) => id)})`.execute(session.trx);
  },
};
