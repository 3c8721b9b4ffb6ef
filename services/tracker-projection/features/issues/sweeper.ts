import { sql } from "kysely";
import type { BackgroundJob } from "../background-jobs.js";
import { endWhatIsDue } from "./commands.js";

const BATCH = 2_000;

/** Appends the events for leases and deferrals that have ended. */
export const sweepDueIssues: BackgroundJob<{ key: string; repository_id: string }> = {
  name: "end leases and deferrals",

  find: (db, now, busy) =>
    db
      .selectFrom("issues")
      .select(["key", "repository_id"])
      .where("due_at", "<=", now)
      .where(sql<boolean>`repository_id <> all(${busy})`)
      .orderBy("due_at")
      .limit(BATCH)
      .execute(),

  async perform(session, due) {
    await session.view.issues.load(due.map(({ key }) => key));
    for (const { key } of due) await endWhatIsDue(session, key);
  },
};
