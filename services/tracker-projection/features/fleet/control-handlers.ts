import { within } from "../../../../libs/contracts/arguments.js";
import {
  PauseFleetResponse,
  ResumeFleetResponse,
  RetryJobResponse,
  UpdateFleetLimitsResponse,
} from "../../../../libs/contracts/index.js";
import { decideResumeRunners } from "../../model/fleet/decide-outage.js";
import { decideLimits, fleetOf } from "../../model/fleet/limits.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { FleetHandlers } from "../handlers.js";
import { requireJob } from "./queries.js";

const LONGEST_REASON = 1_000;

/** How a person steers the workers. */
export function controlHandlers(
  store: TrackerStore,
): FleetHandlers<"pauseFleet" | "resumeFleet" | "updateFleetLimits" | "retryJob"> {
  return {
    pauseFleet: (request, call) =>
      store.command(call, PauseFleetResponse, async ({ view, append }) => {
        const reason = within("reason", request.reason, LONGEST_REASON);
        const changed = !fleetOf(await view.repository()).pause;
        if (changed) await append({ $case: "fleet_paused", value: { reason } });
        return { pause: fleetOf(await view.repository()).pause ?? undefined, changed };
      }),

    resumeFleet: ({ runner }, call) =>
      store.command(call, ResumeFleetResponse, async ({ view, append }) => {
        const { pause, outages = [] } = fleetOf(await view.repository());
        const events = decideResumeRunners(outages, runner);
        const runners = [...new Set(events.flatMap((one) => (one.$case === "runner_resumed" ? one.value.runner : [])))];
        const pause_lifted = Boolean(pause) && runner === "";
        if (pause_lifted) events.push({ $case: "fleet_resumed", value: {} });
        await append(...events);
        return { changed: events.length > 0, pause_lifted, runners };
      }),

    updateFleetLimits: (request, call) =>
      store.command(call, UpdateFleetLimitsResponse, async ({ view, append }) => {
        await append(...decideLimits(fleetOf(await view.repository()), request));
        return { limits: fleetOf(await view.repository()).limits };
      }),

    retryJob: ({ id }, call) =>
      store.command(call, RetryJobResponse, async ({ view, append }) => {
        const { key, job } = await requireJob(view, id);
        const changed = job.state === "stuck" || job.state === "backing_off";
        if (changed) await append({ $case: "job_retried", value: { job_id: job.id, issue_id: job.issue_id } });
        return { job: (await view.jobs.get(key))?.job ?? job, changed };
      }),
  };
}
