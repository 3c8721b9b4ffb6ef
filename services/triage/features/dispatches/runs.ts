import type { Event } from "../../../../libs/contracts/index.js";
import type { DispatchServiceDefinition } from "../../../../libs/contracts/internal.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import type { Follower } from "../../../../libs/server/event-store/follower.js";
import { decideRunEnd, decideRunStart } from "../../model/decide-dispatch.js";
import type { TriageTables } from "../../store/tables.js";
import { TriageState } from "../../store/triage-state.js";
import type { TriageStore } from "../../store/triage-view.js";
import { causedBy } from "../caused-by.js";
import { countStartedByHand, findStartable, readDispatch, withThreads } from "./queries.js";

/** The limit is high because the tracker skips the dispatches whose jobs are stuck or backing off. */
const MAX_STARTABLE = 500;

/** Starts and ends dispatches when the tracker's events show that their runs have started and ended. */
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

/** The calls that the tracker makes when it grants a run. `tracker` is the follower that calls `followRuns`. */
export function grantHandlers(
  store: TriageStore,
  tracker: Follower<TriageTables>,
): Handlers<typeof DispatchServiceDefinition> {
  return {
    async listStartable({ roles }, { repository }) {
      const view = new TriageState(store.db, repository.id);
      const dispatches = await withThreads(view, await findStartable(view, roles, MAX_STARTABLE));
      return { dispatches, started_by_hand: await countStartedByHand(view) };
    },

    async confirmDispatch({ id }, { repository }) {
      await tracker.catchUp(repository.id);
      return readDispatch(new TriageState(store.db, repository.id), id);
    },
  };
}
