import { shellWord } from "../../../../libs/common/text/shell-quote.js";
import { invalid } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { FleetLimits, Job, Run } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { dollars } from "../../../../libs/domain/runs/cost.js";
import type { FleetState } from "../rows/fleet.js";
import { BUDGET_REASON, decideFinish, jobStuck } from "./decide-finish.js";
import { type JobRows, LAST_STEPS } from "./decide-steering.js";
import { dailyBudgetSpent, roundCost } from "./limits.js";
import { decideReservation } from "./reservation.js";
import type { RunRows } from "./run-lease.js";

/** The repository's limits and spending, and what all runs of one job have cost. */
export interface Budget {
  readonly fleet: FleetState;
  readonly jobCostUsd: number;
}

/** Whether a report has added usage to a run that can still be stopped. One that is delivering its work is left to finish. */
export function spendsMore(before: Run, after: Run): boolean {
  // A finished plan or report is delivered whatever it cost. If it goes back to its agent, that cost counts now.
  if (after.deliver && LAST_STEPS.includes(after.step)) return false;
  if (after.deliver && LAST_STEPS.includes(before.step)) return true;
  const hasGrown = (["input_tokens", "output_tokens", "cost_usd"] as const).some((key) => after[key] > before[key]);
  return hasGrown && !LAST_STEPS.includes(before.step);
}

/** Stops a run that has reached a limit. Its job then waits for a person or, with the daily budget, for the next day. */
export function decideOverBudget(rows: RunRows, budget: Budget, now: number): EventBody[] {
  const { run } = rows.run;
  const { job } = rows.job;
  const reached = issueLimitReached(job, budget) || runLimitReached(job, run, budget.fleet.limits);
  if (reached)
    return decideFinish(rows, { outcome: "stopped", summary: reached, stuck_on: "budget", limit: "cost" }, now);
  const summary = dailyBudgetSpent(budget.fleet, now);
  if (!summary) return [];
  return [...decideFinish(rows, { outcome: "stopped", summary, limit: "daily" }, now), ...decideReservation(rows, now)];
}

/** Keeps a job that has used up its limit from getting another attempt. `rows` has the run that has just ended. */
export function decideNoMoreAttempts(rows: RunRows, budget: Budget): EventBody[] {
  const { job } = rows.job;
  const isRetried = ["failed", "rate_limited", "released"].includes(rows.run.outcome) && job.state !== "stuck";
  const summary = isRetried && rows.issue?.category !== "closed" ? issueLimitReached(job, budget) : "";
  return summary ? [jobStuck(rows, BUDGET_REASON, { summary, stuck_on: "budget" })] : [];
}

/** Refuses to send back a job that was stopped at its limit and would be stopped again at once. */
export function requireBudgetLeft({ job: { job }, issue }: JobRows, budget: Budget): void {
  if (job.stuck_on !== "budget" || !issueLimitReached(job, budget)) return;
  const id = issue?.id ?? job.id;
  const advice = `\`muster retry ${shellWord(id)} --grant DOLLARS\` lets it spend more`;
  throw new Refusal("wrong_job_state", `${id} has reached the limit for one issue: ${advice}.`, {
    id,
    state: job.state,
  });
}

/** Decides what a retry does to the job's limit: a grant raises it, and without one there must be money left. */
export function decideGrant(rows: JobRows, grantUsd: number | undefined, budget: Budget): EventBody[] {
  if (grantUsd === undefined) {
    requireBudgetLeft(rows, budget);
    return [];
  }
  const {
    job: { job },
    issue,
  } = rows;
  const id = issue?.id ?? job.id;
  if (!(Number.isFinite(grantUsd) && grantUsd > 0))
    throw invalid("grant_usd", `is ${grantUsd}: give an amount above 0`);
  if (issue?.category === "closed")
    throw new Refusal("wrong_job_state", `${id} is closed: reopen it first.`, { id, state: job.state });
  const { issue_cost_usd, run_cost_usd } = budget.fleet.limits;
  const limit = job.cost_limit_usd ?? (issue_cost_usd || run_cost_usd || 0);
  const cost_limit_usd = roundCost(Math.max(limit, budget.jobCostUsd) + grantUsd);
  const value = { job_id: job.id, issue_id: issue?.id ?? "", grant_usd: grantUsd, cost_limit_usd };
  return [{ $case: "budget_granted", value }];
}

function issueLimitReached({ cost_limit_usd }: Job, { fleet, jobCostUsd }: Budget): string {
  const limit = cost_limit_usd ?? fleet.limits.issue_cost_usd;
  if (!limit || roundCost(jobCostUsd) < limit) return "";
  const which = cost_limit_usd ? "the granted limit" : "the limit for one issue";
  return `Its runs have cost ${dollars(jobCostUsd)}, and ${which} is ${dollars(limit)}.`;
}

/** A grant takes the place of the limit for one run too. */
function runLimitReached({ cost_limit_usd }: Job, { cost_usd }: Run, { run_cost_usd: limit }: FleetLimits): string {
  if (cost_limit_usd || !limit || roundCost(cost_usd) < limit) return "";
  return `The run has cost ${dollars(cost_usd)}, and the limit for one run is ${dollars(limit)}.`;
}
