import type { LandingServiceDefinition, LiveRun } from "../../../../libs/contracts/internal.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";

/** For a thread that has no issue. It is the priority of a new issue. */
const USUAL_IMPACT = 2;

/** What the merge queue asks about the runs whose changes it holds. */
export function landingHandlers(store: TrackerStore): Handlers<typeof LandingServiceDefinition> {
  return {
    listLiveRuns: ({ run_ids }, call) =>
      readAt(store, call, "", async (state) => {
        const keys = run_ids.map((id) => state.key(id));
        await state.runs.load(keys);
        const running = keys.flatMap((key) => state.runs.loaded(key) ?? []).filter((row) => row.outcome === "running");
        await state.issues.load(running.map(({ run }) => state.key(run.issue_id)));
        const runs = running.map(({ run }): LiveRun => {
          const { impact = USUAL_IMPACT, blocked = false } = state.issues.loaded(state.key(run.issue_id)) ?? {};
          // A person has asked for a dispatch, so it goes ahead whatever blocks its issue.
          return { run, impact, blocked: blocked && !run.dispatch_id };
        });
        return { runs };
      }),
  };
}
