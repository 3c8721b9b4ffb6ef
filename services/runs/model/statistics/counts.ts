import type { GateFindings, Statistics } from "../../../../libs/contracts/index.js";
import { PHASES } from "../../../../libs/domain/runs/statistics.js";

/**
 * Sums by name, such as `runs` or `failure/check`. All are whole numbers, so that the order in which they are added
 * makes no difference. A sum of 0 is left out.
 */
export type Counts = Readonly<Record<string, number>>;

export const MICROS_PER_DOLLAR = 1_000_000;

export function addCounts(counts: Counts, more: Counts, sign: 1 | -1 = 1): Counts {
  const sums = { ...counts };
  for (const [name, value] of Object.entries(more)) {
    const sum = (sums[name] ?? 0) + sign * value;
    if (sum === 0) delete sums[name];
    else sums[name] = sum;
  }
  return sums;
}

export function toStatistics(name: string, title: string, counts: Counts): Statistics {
  const { runs = 0, landed = 0, first = 0, tokens = 0, micros = 0, unpriced = 0 } = counts;
  const under = (prefix: string): [name: string, value: number][] =>
    Object.entries(counts).flatMap(([key, value]) =>
      key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
    );
  const sumOf = (prefix: string): number => under(prefix).reduce((sum, [, value]) => sum + value, 0);
  const perLanded = (value: number | undefined): number | undefined =>
    landed > 0 && value !== undefined ? value / landed : undefined;
  const cost_usd = micros > 0 || unpriced === 0 ? micros / MICROS_PER_DOLLAR : undefined;
  const findingsOf = ([gate, runs]: [string, number]): GateFindings => {
    const [major = 0, moderate = 0, minor = 0] = ["major", "moderate", "minor"].map(
      (grade) => counts[`${grade}/${gate}`],
    );
    return { gate, runs, major, moderate, minor };
  };
  return {
    ...{ name, title, runs, landed, tokens, cost_usd },
    failed_runs: sumOf("failure/"),
    landed_at_first_attempt: first,
    unpriced_runs: unpriced,
    cost_usd_per_landed: perLanded(cost_usd),
    tokens_per_landed: perLanded(tokens),
    ms_to_land: perLanded(sumOf("time/")),
    phases: Object.keys(PHASES).flatMap((phase) => {
      const ms = perLanded(counts[`time/${phase}`]);
      return ms ? { phase, ms } : [];
    }),
    failures: mostFirst(under("failure/")).map(([cause, runs]) => ({ cause, runs })),
    findings: mostFirst(under("gate/")).map(findingsOf),
  };
}

function mostFirst(entries: [string, number][]): [string, number][] {
  return entries.sort(([a, inA], [b, inB]) => inB - inA || (a < b ? -1 : 1));
}
