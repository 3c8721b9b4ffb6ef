import { unlessUnavailable } from "../../../libs/server/event-store/follower.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { decideRunsEnded } from "../model/decide-queue.js";
import type { QueueState } from "../model/queue.js";
import { closeIssues } from "./base-issues.js";
import { appendDepartures, asMuster, type QueueContext } from "./context.js";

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
  const { runs } = await context.landing.listLiveRuns({ run_ids }, asMuster(stream));
  const ended = new Set(run_ids);
  for (const { run } of runs) ended.delete(run?.id ?? "");
  if (ended.size === 0) return;
  await context.store.systemCommand(stream, async (session) => {
    const events = decideRunsEnded(await session.view.queue(queue.branch), ended, session.now);
    await appendDepartures(session, stream.id, events);
  });
}
