import { Role } from "../../../libs/contracts/index.js";
import { type CallContext, RepositoryAccess } from "../../../libs/contracts/internal.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { systemContext } from "../../../libs/server/bus/call.js";
import { unlessUnavailable } from "../../../libs/server/event-store/follower.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { decideRunsEnded } from "../model/decide-queue.js";
import type { QueueState } from "../model/queue.js";
import { appendDepartures, type QueueContext } from "./context.js";

/** Removes the changes of runs that have ended, and closes the issues of branches that have recovered. */
export async function sweep(context: QueueContext): Promise<void> {
  const { db, log } = context.store;
  const busy = await db.selectFrom("queues").select(["repository_id", "state"]).where("busy", "=", true).execute();
  const sweeps = busy.map(async ({ repository_id, state }) => {
    const streams = log.selectFrom("streams").select(["id", "repository as full_name"]);
    const stream = await streams.where("id", "=", repository_id).executeTakeFirstOrThrow();
    await removeEndedRuns(context, stream, state);
    await closeIssues(context, stream, state);
  });
  for (const result of await Promise.allSettled(sweeps))
    if (result.status === "rejected") unlessUnavailable(result.reason);
}

async function removeEndedRuns(context: QueueContext, stream: StreamName, queue: QueueState): Promise<void> {
  const run_ids = [...queue.changes, ...queue.baseChecks].map(({ run_id }) => run_id);
  const { runs } = await context.landing.listLiveRuns({ run_ids }, asMaintainer(stream));
  const ended = new Set(run_ids);
  for (const { run } of runs) ended.delete(run?.id ?? "");
  if (ended.size === 0) return;
  await context.store.systemCommand(stream, async (session) => {
    const events = decideRunsEnded(await session.view.queue(queue.branch), ended, session.now);
    await appendDepartures(session, stream.id, events);
  });
}

async function closeIssues({ store, tracker }: QueueContext, stream: StreamName, queue: QueueState): Promise<void> {
  const { branch } = queue;
  for (const issue_id of queue.issuesToClose) {
    const request = { id: issue_id, reason: `The check passes on ${branch} again.`, force: true };
    await tracker.closeIssue(request, asMaintainer(stream)).catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.reason !== "issue_not_found") throw error;
    });
    await store.systemCommand(stream, async ({ view, append }) => {
      if ((await view.queue(branch)).issuesToClose.includes(issue_id))
        await append({ $case: "base_issue_closed", value: { branch, issue_id } });
    });
  }
}

function asMaintainer(stream: StreamName): { context: CallContext } {
  const repository = RepositoryAccess.fromPartial({ ...stream, role: Role.ROLE_MAINTAIN });
  return { context: { ...systemContext(), repository } };
}
