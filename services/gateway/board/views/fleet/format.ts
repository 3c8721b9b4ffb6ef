import { type Cost, costText } from "../../../../../libs/domain/runs/cost.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

export function formatTokens(count: number): string {
  return compact.format(count);
}

export function formatCost(usd: number): string {
  return usd > 0 && usd < 0.005 ? "<$0.01" : dollars.format(usd);
}

/** For a place where nothing else says that the figure is a cost. */
export function describeCost(cost: Cost): string {
  return cost.isComplete || cost.usd > 0 ? costText(cost, formatCost) : "cost unknown";
}

export { durationText as formatDuration } from "../../../../../libs/domain/runs/statistics.js";
