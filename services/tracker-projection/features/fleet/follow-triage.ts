import { sql } from "kysely";
import type { Event } from "../../../../libs/contracts/index.js";
import { Follower } from "../../../../libs/server/event-store/follower.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import { insertRows } from "../../../../libs/server/sql/row-statements.js";
import type { ClosedItemRow } from "../../model/rows/fleet.js";
import { keyOf } from "../../model/rows/keys.js";
import { CLOSED_ITEM_COLUMNS, type TrackerDatabase, type TrackerTables } from "../../store/tables.js";

type CloseDetails = Pick<ClosedItemRow, "merged" | "merge_commit">;

/** Stores which pull requests are closed and which dispatches are cancelled, for `sweepJobs` to act on. */
export function followTriage(context: ServiceContext, db: TrackerDatabase): Follower<TrackerTables> {
  return new Follower(context, db, {
    name: "endings",
    service: "triage",

    async handle(trx, repository_id, events) {
      const latest = [...new Map(events.flatMap(closedItemsIn))];
      if (latest.length === 0) return;
      const keys = latest.map(([id]) => keyOf(repository_id, id));
      await sql`delete from endings where key = any(${keys})`.execute(trx);
      const rows = latest.flatMap(([id, details]) =>
        details ? { key: keyOf(repository_id, id), repository_id, ...details } : [],
      );
      await insertRows({ name: "endings", columns: CLOSED_ITEM_COLUMNS }, rows).execute(trx);
    },

    async clear(trx, repositoryId) {
      await trx.deleteFrom("endings").where("repository_id", "=", repositoryId).execute();
    },
  });
}

/** A pull request that is open, or has been reopened, gets undefined, which deletes its row. */
function closedItemsIn({ body }: Event): [id: string, CloseDetails | undefined][] {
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
