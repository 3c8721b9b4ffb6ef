import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { waitForWork } from "../claims/wait-for-work.js";
import type { FleetHandlers } from "../handlers.js";
import { requireRunByLease, runAndJob } from "./queries.js";

export function watchHandlers(store: TrackerStore, service: ServiceContext): FleetHandlers<"watchRun"> {
  return {
    async watchRun({ lease, known_instructions, wait }, call) {
      const waitMs = durationArgument("wait", wait) ?? 0;
      const wakeOn = { waitMs, services: [service.name], types: ["RunSteered", "RunFinished"] };
      const found = await waitForWork(service, call, wakeOn, async (isLast) => {
        const { run, job } = runAndJob(await readAt(store, call, "", (snapshot) => requireRunByLease(snapshot, lease)));
        const hasNews = run.outcome !== "running" || (job.instructions?.items.length ?? 0) > known_instructions;
        return hasNews || isLast ? { run, job } : undefined;
      });
      return found ?? { run: undefined, job: undefined };
    },
  };
}
