import type { RunReport } from "../../../../libs/contracts/index.js";
import { costOf } from "../../../../libs/domain/runs/cost.js";
import type { Cause } from "../../../../libs/domain/runs/statistics.js";
import { addCounts, type Counts, MICROS_PER_DOLLAR } from "./counts.js";
import type { Subject } from "./groups.js";

/** What the statistics need to know of a run. */
export interface RunFacts {
  readonly job_id: string;
  readonly issue_id: string;
  readonly role: string;
  readonly runner: string;
  readonly model: string;
  readonly step: string;
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cost_usd: number;
  readonly cost_status: string;
  readonly findings: Counts;
  /** How the run was counted. A report that comes after its end corrects those same sums. */
  readonly end?: Readonly<{ time: number; subject: Subject; cause?: Cause | undefined }>;
}

export function startedRun({
  job_id,
  issue_id,
  role,
  runner,
}: Pick<RunFacts, "job_id" | "issue_id" | "role" | "runner">): RunFacts {
  const usage = { input_tokens: 0, output_tokens: 0, cost_usd: 0, cost_status: "" };
  return { job_id, issue_id, role, runner, model: "", step: "", findings: {}, ...usage };
}

/** A stored report has only what has changed, and only the findings that are new. */
export function withReport(run: RunFacts, report: RunReport): RunFacts {
  let { findings } = run;
  for (const { gate, severity } of report.findings) {
    const grade = ["major", "moderate"].find((name) => name === severity.toLowerCase()) ?? "minor";
    findings = { ...addCounts(findings, { [`${grade}/${gate}`]: 1 }), [`gate/${gate}`]: 1 };
  }
  return {
    ...run,
    findings,
    model: report.model || run.model,
    step: report.step || run.step,
    input_tokens: report.input_tokens || run.input_tokens,
    output_tokens: report.output_tokens || run.output_tokens,
    cost_usd: report.cost_usd || run.cost_usd,
    cost_status: report.cost_status || run.cost_status,
  };
}

export function countsOfRun(run: RunFacts): Counts {
  const { usd, isComplete } = costOf(run);
  return {
    ...run.findings,
    ...(run.end?.cause && { [`failure/${run.end.cause}`]: 1 }),
    runs: 1,
    tokens: run.input_tokens + run.output_tokens,
    // The limit keeps the sums finite, whatever a worker reports.
    micros: Math.min(Math.round(usd * MICROS_PER_DOLLAR), Number.MAX_SAFE_INTEGER),
    unpriced: Number(!isComplete),
  };
}
