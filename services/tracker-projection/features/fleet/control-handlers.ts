import {
  PauseFleetResponse,
  ResumeFleetResponse,
  UpdateFleetLimitsResponse,
} from "../../../../libs/contracts/index.js";
import { decideLimits, decidePause, decideResume } from "../../model/fleet/decide-control.js";
import { fleetOf } from "../../model/fleet/limits.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { FleetHandlers } from "../handlers.js";

/** The calls with which a person controls all workers of a repository. */
export function controlHandlers(
  store: TrackerStore,
): FleetHandlers<"pauseFleet" | "resumeFleet" | "updateFleetLimits"> {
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
  };
}
