import {
  ApproveChangeResponse,
  PauseFleetResponse,
  ResumeFleetResponse,
  RetryJobResponse,
  UpdateFleetLimitsResponse,
} from "../../../../libs/contracts/index.js";
import {
  decideApproval,
  decideLimits,
  decidePause,
  decideResume,
  decideRetry,
} from "../../model/fleet/decide-control.js";
import { fleetOf } from "../../model/fleet/limits.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { FleetHandlers } from "../handlers.js";
import { requireJob } from "./queries.js";

/** The calls with which a person controls the workers. */
export function controlHandlers(
  store: TrackerStore,
): FleetHandlers<"pauseFleet" | "resumeFleet" | "updateFleetLimits" | "retryJob" | "approveChange"> {
  return {
    pauseFleet: (request, call) =>
      store.command(call, PauseFleetResponse, async ({ view, append }) => {
        const events = decidePause(fleetOf(await view.repository()), request.reason);
        await append(...events);
        return { pause: fleetOf(await view.repository()).pause ?? undefined, changed: events.length > 0 };
      }),

    resumeFleet: ({ runner }, call) =>
      store.command(call, ResumeFleetResponse, async ({ view, append }) => {
        const events = decideResume(fleetOf(await view.repository()), runner);
        await append(...events);
        const runners = events.flatMap((event) => (event.$case === "runner_resumed" ? event.value.runner : []));
        const pause_lifted = events.some(({ $case }) => $case === "fleet_resumed");
        return { changed: events.length > 0, pause_lifted, runners: [...new Set(runners)] };
      }),

    updateFleetLimits: (request, call) =>
      store.command(call, UpdateFleetLimitsResponse, async ({ view, append }) => {
        await append(...decideLimits(fleetOf(await view.repository()), request));
        return { limits: fleetOf(await view.repository()).limits };
      }),

    retryJob: ({ id }, call) =>
      store.command(call, RetryJobResponse, async ({ view, append }) => {
        const row = await requireJob(view, id);
        const events = decideRetry(row);
        await append(...events);
        return { job: ((await view.jobs.get(row.key)) ?? row).job, changed: events.length > 0 };
      }),

    approveChange: ({ id, digest }, call) =>
      store.command(call, ApproveChangeResponse, async ({ view, append }) => {
        const row = await requireJob(view, id);
        await append(...decideApproval(row, digest));
        return { job: ((await view.jobs.get(row.key)) ?? row).job };
      }),
  };
}
