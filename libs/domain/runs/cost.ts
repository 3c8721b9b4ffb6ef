/** What is known of the cost of one run, or of several. */
export interface Cost {
  readonly usd: number;
  /** False if some usage had no price. `usd` is then a lower bound. */
  readonly isComplete: boolean;
}

/** The values of a run's `cost_status`. */
export const COST_STATUSES = ["complete", "incomplete"] as const;

type Priced = Readonly<{ cost_usd: number; cost_status?: string | null | undefined }>;

/** A run has no `cost_status` while it is running, or if its worker is old or was killed. A cost of 0 then means unknown. */
export function costOf({ cost_usd, cost_status }: Priced): Cost {
  return { usd: cost_usd, isComplete: cost_status ? cost_status === "complete" : cost_usd > 0 };
}

export function totalCost(runs: readonly Priced[]): Cost {
  const costs = runs.map(costOf);
  return { usd: costs.reduce((sum, { usd }) => sum + usd, 0), isComplete: costs.every((cost) => cost.isComplete) };
}

export function costOfDay(
  spent: Readonly<{ tokens: number; cost_usd: number; unpriced_runs?: number | null | undefined }>,
): Cost {
  return { usd: spent.cost_usd, isComplete: !spent.unpriced_runs && (spent.cost_usd > 0 || spent.tokens === 0) };
}

export function dollars(value: number): string {
  return `$${value.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: value < 0.01 ? 4 : 2 })}`;
}

/** Writes a cost as `$1.20`, `at least $1.20` or `unknown`. */
export function costText({ usd, isComplete }: Cost): string {
  if (isComplete) return dollars(usd);
  return usd > 0 ? `at least ${dollars(usd)}` : "unknown";
}
