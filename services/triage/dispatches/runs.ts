import type { Event } from "../../../libs/contracts/index.js";
import type { DispatchServiceDefinition } from "../../../libs/contracts/internal.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import type { Follower } from "../../../libs/server/event-store/follower.js";
import { causedBy } from "../inbox/follow.js";
import type { TriageTables } from "../store/tables.js";
import { type TriageStore, TriageView } from "../store/triage-view.js";
import { decideRunEnd, decideRunStart } from "./decide.js";
import { answer, findStartable, presentAll } from "./queries.js";

/** Those whose jobs are stuck or back off are among them, so there is room for many. */
const MOST_OFFERED = 500;

/** Keeps dispatches in step with the runs that the tracker grants on them. */
export async function followRuns(store: TriageStore, events: readonly Event[], repositoryId: string): Promise<void> {
  for (const event of events) {
    const { body, actor } = event;
    if ((body?.$case !== "run_started" && body?.$case !== "run_finished") || !body.value.dispatch_id) continue;
    await store.systemCommand(
      { id: repositoryId, full_name: event.repository },
      async ({ view, append }) => {
        const row = await view.rows.dispatches.get(view.key(body.value.dispatch_id));
        if (!row) return;
        const thread = await view.rows.threads.require(row.thread_key);
        if (body.$case === "run_started") await append(...decideRunStart(row.dispatch, thread, body.value.run_id));
        else await append(...decideRunEnd(row.dispatch, thread, body.value, await view.settings()));
      },
      { ...causedBy(event), ...(actor && { actor }) },
    );
  }
}

/** @param tracker The follower that calls `followRuns`. */
export function grantHandlers(
  store: TriageStore,
  tracker: Follower<TriageTables>,
): Handlers<typeof DispatchServiceDefinition> {
  return {
    async listStartable({ roles }, { repository }) {
      const view = new TriageView(store.db, repository.id);
      return { dispatches: await presentAll(view, await findStartable(view, roles, MOST_OFFERED)) };
    },

    async confirmDispatch({ id }, { repository }) {
      await tracker.catchUp(repository.id);
      return answer(new TriageView(store.db, repository.id), id);
    },
  };
}
