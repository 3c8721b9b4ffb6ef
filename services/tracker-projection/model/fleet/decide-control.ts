import { invalid, within } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { UpdateFleetLimitsRequest } from "../../../../libs/contracts/index.js";
import type { FleetState } from "../rows/fleet.js";
import { decideResumeRunners } from "./decide-outage.js";

const MAX_REASON_LENGTH = 1_000;

/** Pausing a paused repository keeps the first reason. */
export function decidePause({ pause }: FleetState, text: string): EventBody[] {
  const reason = within("reason", text, MAX_REASON_LENGTH);
  return pause ? [] : [{ $case: "fleet_paused", value: { reason } }];
}

/** Ends the outages of one runner. If `runner` is empty, this ends all outages and the pause. */
export function decideResume({ pause, outages = [] }: FleetState, runner: string): EventBody[] {
  const events = decideResumeRunners(outages, runner);
  return pause && runner === "" ? [...events, { $case: "fleet_resumed", value: {} }] : events;
}

export function decideLimits({ limits: before }: FleetState, request: UpdateFleetLimitsRequest): EventBody[] {
  const limits = { ...before };
  const fields = ["max_running", "daily_tokens", "daily_cost_usd", "run_cost_usd", "issue_cost_usd"] as const;
  for (const field of fields) {
    const given = request[field];
    if (given === undefined) continue;
    if (!(Number.isFinite(given) && given >= 0))
      throw invalid(field, `is ${given}: give a number above 0, or 0 for no limit`);
    limits[field] = given;
  }
  const isSame = fields.every((field) => (limits[field] ?? 0) === (before[field] ?? 0));
  return isSame ? [] : [{ $case: "fleet_limits_changed", value: { limits } }];
}
