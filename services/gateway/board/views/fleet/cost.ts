import type { Json } from "../../../../../libs/client/json-methods.js";
import type { Spending } from "../../../../../libs/contracts/index.js";
import type { Cost } from "../../../../../libs/domain/runs/cost.js";
import type { Run } from "../../api/types.js";
import { formatCost } from "./format.js";

/** Without a `cost_status`, a cost of 0 means that it is not known. */
export function costOf({ cost_usd: usd, cost_status }: Run): Cost {
  return { usd, isComplete: cost_status ? cost_status === "complete" : usd > 0 };
}

export function costOfDay({ cost_usd: usd, tokens, unpriced_runs }: Json<Spending>): Cost {
  return { usd, isComplete: !unpriced_runs && (usd > 0 || tokens === 0) };
}

export function costText({ usd, isComplete }: Cost, ifUnknown = "unknown"): string {
  if (isComplete) return formatCost(usd);
  return usd > 0 ? `at least ${formatCost(usd)}` : ifUnknown;
}

/** For a place where nothing else says that the figure is a cost. */
export function describeCost(cost: Cost): string {
  return costText(cost, "cost unknown");
}
