import { decideDue } from "../../model/issues/decide-due.js";
import type { BackgroundJob } from "../background-jobs.js";

const BATCH = 2_000;

/** Appends the events for leases and deferrals that have ended. */
export const sweepDueIssues: BackgroundJob<{ key: string; repository_id: string }> = {
  name: "end leases and deferrals",

  find: (db, now) =>
    db
      .selectFrom("issues")
      .select(["key", "repository_id"])
      .where("due_at", "<=", now)
      .orderBy("due_at")
      .limit(BATCH)
      .execute(),

  async perform({ view, append, now }, due) {
    await view.issues.load(due.map(({ key }) => key));
    for (const { key } of due) await append(...decideDue(view.node(key), now));
  },
};
