import type { Run } from "../../../../libs/contracts/index.js";
import type { FleetState } from "../rows/fleet.js";
import type { TrackerEvent } from "../tracker-event.js";
import { evolveOutages } from "./decide-outage.js";
import { roundCost, spentOn } from "./limits.js";
import { withPlaces } from "./places.js";

/** Applies an event about the pause, the limits or a runner. */
export function evolveFleet(fleet: FleetState, { body, account, time }: TrackerEvent): FleetState {
  switch (body.$case) {
    case "fleet_paused":
      return { ...fleet, pause: { by: account, at: time, reason: body.value.reason } };
    case "fleet_resumed":
      return { ...fleet, pause: null };
    case "fleet_limits_changed":
      return { ...fleet, limits: body.value.limits ?? fleet.limits };
    case "runner_failed":
    case "runner_resumed":
      return { ...fleet, outages: evolveOutages(fleet.outages ?? [], body) };
    default:
      return fleet;
  }
}

/** Adds a change of one run to the number of active runs and to the day's totals. Returns undefined if none changes. */
export function withRunTotals(fleet: FleetState, before: Run, after: Run, time: string): FleetState | undefined {
  const growth = (measure: (run: Run) => number): number => measure(after) - measure(before);
  const running = growth(({ outcome }) => Number(outcome === "running"));
  const tokens = growth((run) => run.input_tokens + run.output_tokens);
  const cost = growth((run) => run.cost_usd);
  const unpriced = growth((run) => Number(run.cost_status === "incomplete"));
  const placed = withPlaces(fleet, before, after);
  if (running === 0 && tokens === 0 && cost === 0 && unpriced <= 0) return placed === fleet ? undefined : placed;
  const spent = spentOn(fleet, Date.parse(time));
  const totals = {
    tokens: spent.tokens + tokens,
    cost_usd: roundCost(spent.cost_usd + cost),
    ...(unpriced > 0 && { unpriced_runs: (spent.unpriced_runs ?? 0) + unpriced }),
  };
  return { ...placed, running: fleet.running + running, spent: { ...spent, ...totals } };
}
