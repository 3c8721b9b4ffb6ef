import type { Pause, Spending } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { heldBackByCap } from "../../../../libs/domain/runs/cap.js";
import type { FleetState } from "../rows/fleet.js";
import type { RepositoryRow } from "../rows/repository.js";
import { timeOfMs } from "../time.js";
import { placesInUse } from "./places.js";

const UNLIMITED: FleetState = {
  pause: null,
  limits: { max_running: 0, daily_tokens: 0, daily_cost_usd: 0 },
  spent: { day: "", tokens: 0, cost_usd: 0 },
  running: 0,
};

export function fleetOf({ fleet }: RepositoryRow): FleetState {
  return fleet ?? UNLIMITED;
}

/** The tokens and the cost that have been reported on the UTC day of `now`. */
export function spentOn({ spent }: FleetState, now: number): Spending {
  const day = timeOfMs(now).slice(0, 10);
  return spent.day === day ? spent : { day, tokens: 0, cost_usd: 0 };
}

/** Without rounding, a floating-point sum of cents can stay just below a limit that it has reached. */
export function roundCost(usd: number): number {
  return Number(usd.toFixed(9));
}

/** Returns a sentence that says which limit stops new runs, or an empty string if none does. */
export function heldBack(fleet: FleetState, now: number, startedByHand = 0): string {
  if (fleet.pause) return pauseMessage(fleet.pause);
  return dailyBudgetSpent(fleet, now) || heldBackByCap(fleet.limits.max_running, placesInUse(fleet), startedByHand);
}

/** Returns a sentence that says which of today's budgets is spent, or an empty string if none is. */
export function dailyBudgetSpent(fleet: FleetState, now: number): string {
  const { daily_tokens, daily_cost_usd } = fleet.limits;
  const { tokens, cost_usd } = spentOn(fleet, now);
  const isSpent = (budget: string): string =>
    `Today's budget of ${budget} is spent: wait for midnight UTC, or raise it with "muster fleet".`;
  if (daily_tokens > 0 && tokens >= daily_tokens) return isSpent(`${daily_tokens.toLocaleString("en")} tokens`);
  if (daily_cost_usd > 0 && cost_usd >= daily_cost_usd) return isSpent(`$${daily_cost_usd}`);
  return "";
}

export function requireUnpaused({ pause }: FleetState): void {
  if (pause) throw new Refusal("paused", pauseMessage(pause), { by: pause.by });
}

function pauseMessage({ by, reason }: Pause): string {
  return `The repository is paused by ${by}${reason && ` (${quote(reason)})`}: run "muster resume" to continue.`;
}
