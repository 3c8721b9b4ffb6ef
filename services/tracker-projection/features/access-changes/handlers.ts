import { sql } from "kysely";
import type { AccessChangeServiceDefinition, ClaimHolder } from "../../../../libs/contracts/internal.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import { edgeRemoval } from "../../model/edges/decide.js";
import { decideFinish } from "../../model/fleet/decide-finish.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { claimedIssues } from "../claims/queries.js";
import { findRun, runningRuns } from "../fleet/queries.js";

const DELETE_BATCH = 500;

/** Ends work that the gateway no longer allows. The gateway decides which, and repeats a call until it has succeeded. */
export function accessChangeHandlers(store: TrackerStore): Handlers<typeof AccessChangeServiceDefinition> {
  return {
    async listClaimHolders() {
      const { rows } = await sql<ClaimHolder>`
        select repository_id, lease->>'account' as account from issues where lease is not null
        union
        select repository_id, run->>'account' from runs where outcome = 'running'`.execute(store.db);
      return { holders: rows };
    },

    async endClaims({ account, reason }, { repository }) {
      await store.systemCommand(repository, (session) => endClaims(session, account, reason));
      return {};
    },

    clearRepository: async (_request, { repository }) => ({
      done: await store.systemCommand(repository, deleteIssues, { alone: true }),
    }),
  };
}

async function endClaims({ view, append, now }: TrackerSession, account: string, reason: string): Promise<void> {
  // The claims end first, so that each issue's history has the reason.
  for (const { id, lease } of await claimedIssues(view)) {
    if (lease?.account === account)
      await append({ $case: "issue_released", value: { issue_id: id, reason, forced: true, status: "open" } });
  }
  for (const { run } of await view.runs.fetch(runningRuns(view))) {
    const rows = run.account === account ? await findRun(view, run.id) : undefined;
    if (rows) await append(...decideFinish(rows, { outcome: "revoked", summary: reason }, now));
  }
}

/** Returns true if no issue is left. Other repositories learn of these deletions as they do of any other. */
async function deleteIssues({ view, append }: TrackerSession): Promise<boolean> {
  const live = view.inRepository("issues").where(sql<boolean>`live`);
  const issues = await view.issues.fetch(live.limit(sql.lit(DELETE_BATCH)));
  for (const { key, id } of issues) {
    for (const { edge } of await view.neighboursOf(view.node(key), "out")) await append(edgeRemoval(edge));
    await append({
      $case: "issue_deleted",
      value: { issue_id: id, reason: "The repository was deleted.", forced: true },
    });
  }
  return issues.length < DELETE_BATCH;
}
