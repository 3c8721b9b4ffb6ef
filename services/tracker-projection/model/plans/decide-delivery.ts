import { invalid } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { FinishRunRequest, Run } from "../../../../libs/contracts/index.js";
import { isSuccess } from "../../../../libs/domain/runs/outcomes.js";
import { withinLimit } from "../arguments.js";
import { jobStuck, type RunResult } from "../fleet/decide-finish.js";
import type { RunRows } from "../fleet/run-lease.js";
import type { FieldContext } from "../issues/fields.js";
import { digestOf } from "./decide.js";
import { findFaults, refuseFaults, withKeys } from "./faults.js";

type Delivery = Pick<FinishRunRequest, "plan" | "report_text">;

const OUTCOME_OF: ReadonlyMap<string | undefined, string> = new Map([
  ["plan", "planned"],
  ["report", "reported"],
]);

/** Returns the events that store a run's plan or report. They follow those that end the run. */
export function decideDelivery(
  rows: RunRows,
  { outcome, summary }: RunResult,
  { plan, report_text }: Delivery,
  context: FieldContext,
): EventBody[] {
  const { issue } = rows;
  const { run } = rows.run;
  checkOutcome(run, outcome);
  if (!issue) return [];
  const issue_id = issue.id;
  if (outcome === "reported") {
    if (report_text.trim() === "") throw invalid("report_text", "is empty: give the report, or another outcome");
    const fields = { report: withinLimit("report", report_text) };
    return [
      { $case: "issue_updated", value: { issue_id, fields, added_labels: [], removed_labels: [] } },
      {
        $case: "issue_closed",
        value: { issue_id, reason: "Its report is delivered.", forced: false, status: "closed" },
      },
    ];
  }
  if (outcome !== "planned") return [];
  const issues = withKeys(plan?.issues ?? []);
  refuseFaults(findFaults(issues, issue_id, context));
  const duplicates = plan?.duplicates.filter(({ key }) => issues.some((planned) => planned.key === key)) ?? [];
  const names = { job_id: rows.job.job.id, issue_id, run_id: run.id };
  return [
    { $case: "plan_proposed", value: { ...names, plan: { issues, duplicates }, digest: digestOf(issues), summary } },
    jobStuck(rows, "Its plan waits for approval.", { summary, stuck_on: "plan" }),
  ];
}

function checkOutcome({ deliver }: Run, outcome: string): void {
  const expected = OUTCOME_OF.get(deliver);
  const fits = expected ? outcome === expected || !isSuccess(outcome) : ![...OUTCOME_OF.values()].includes(outcome);
  if (!fits) throw invalid("outcome", `is ${outcome}, and this run is to deliver a ${deliver ?? "change"}`);
}
