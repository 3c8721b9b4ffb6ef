import { type Kysely, sql } from "kysely";
import type { Event } from "../../../../libs/contracts/index.js";
import { Follower } from "../../../../libs/server/event-store/follower.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import { insertRows } from "../../../../libs/server/sql/row-statements.js";
import { keyOf } from "../../model/rows/keys.js";
import type { EndingRow, TrackerTables } from "../../store/tables.js";
import { ENDING_COLUMNS } from "../../store/tables.js";

type Ending = Pick<EndingRow, "merged" | "merge_commit">;

/** Notes which pull requests triage has seen closed, and which dispatches it has cancelled. */
export function followEndings(context: ServiceContext, db: Kysely<TrackerTables>): Follower<TrackerTables> {
  return new Follower(context, db, {
    name: "endings",
    source: "triage",

    async handle(trx, repository_id, events) {
      const latest = [...new Map(events.flatMap(endingsIn))];
      if (latest.length === 0) return;
      const keys = latest.map(([id]) => keyOf(repository_id, id));
      await sql`delete from endings where key = any(${keys})`.execute(trx);
      const rows = latest.flatMap(([id, ending]) =>
        ending ? { key: keyOf(repository_id, id), repository_id, ...ending } : [],
      );
      await insertRows({ name: "endings", columns: ENDING_COLUMNS }, rows).execute(trx);
    },

    async clear(trx, repositoryId) {
      await trx.deleteFrom("endings").where("repository_id", "=", repositoryId).execute();
    },
  });
}

/** A pull request that is open, perhaps again, comes with no ending. */
function endingsIn({ body }: Event): [id: string, Ending | undefined][] {
  switch (body?.$case) {
    case "pull_request_closed": {
      const { thread, merged, merge_commit } = body.value;
      return thread ? [[thread.id, { merged, merge_commit }]] : [];
    }
    case "thread_observed": {
      const { thread } = body.value;
      return thread?.is_pr && !thread.closed ? [[thread.id, undefined]] : [];
    }
    case "dispatch_cancelled":
      return [[body.value.dispatch_id, { merged: false, merge_commit: "" }]];
    default:
      return [];
  }
}
