import { clipEnd, clipStart } from "../../../../libs/common/text/clip.js";
import { commitArgument, invalid, oneOf, within } from "../../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { type FinishRunRequest, type PullRequestLink, RunFinished } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { costOf } from "../../../../libs/domain/runs/cost.js";
import { type Outcome, type StuckOn, WORKER_OUTCOMES, WORKER_STUCK_ON } from "../../../../libs/domain/runs/outcomes.js";
import type { ClosedItemRow, RunRow } from "../rows/fleet.js";
import type { IssueRow } from "../rows/issue.js";
import { timeOfMs } from "../time.js";
import { readBranch } from "./decide-report.js";
import { holdsIssue, type RunRows } from "./run-lease.js";

/** A validated `FinishRunRequest`, or the result that the server gives a run that it ends itself. */
export interface RunResult {
  readonly outcome: Outcome;
  readonly summary: string;
  readonly commit?: string;
  readonly branch?: string;
  readonly pull_request?: PullRequestLink | undefined;
  readonly retryAfterMs?: number | undefined;
  readonly stuck_on?: StuckOn | undefined;
  /** As in `RunFinished`. */
  readonly limit?: "cost" | "daily";
}

export const BUDGET_REASON = "It has reached a limit on cost.";

const MAX_BACK_OFF_MS = 5 * 60_000;
const DEFAULT_RATE_LIMIT_MS = 60_000;
const MAX_SUMMARY_LENGTH = 8_000;
const MAX_INBOX_LOG_LENGTH = 2_000;

/**
 * An expired run does not count as a failed attempt. This limit stops a job that crashes every worker that takes it.
 */
const MAX_EXPIRED_RUNS = 5;

export function readRunResult({ run: { run }, job: { job } }: RunRows, request: FinishRunRequest): RunResult {
  const outcome = oneOf("outcome", request.outcome, WORKER_OUTCOMES);
  const summary = clipEnd(request.summary, MAX_SUMMARY_LENGTH);
  if (outcome === "answered" && !run.dispatch_id)
    throw invalid("outcome", "is answered, which is for a dispatch: an issue with no change has failed");
  if (request.runner_trouble && outcome !== "rate_limited")
    throw invalid("runner_trouble", `comes with the outcome ${outcome}: give it only with rate_limited`);
  if (outcome === "rate_limited") {
    const retryAfterMs = durationArgument("retry_after", request.retry_after) ?? DEFAULT_RATE_LIMIT_MS;
    return { outcome, summary, retryAfterMs };
  }
  const stuck_on = oneOf("stuck_on", request.stuck_on, ["", ...WORKER_STUCK_ON]) || undefined;
  if (outcome !== "landed" && outcome !== "in_review") return { outcome, summary, ...(stuck_on && { stuck_on }) };

  if (run.role === "reviewer") throw invalid("outcome", `is ${outcome}, and a reviewer changes nothing: use answered`);
  const recorded = job.commits.findLast(({ commit }) => request.commit === "" || commit === request.commit);
  const commit = commitArgument("commit", request.commit || (recorded?.commit ?? ""));
  const branch = readBranch(request.branch || (recorded?.branch ?? ""));
  const pull_request = outcome === "in_review" ? (readLink(request.pull_request) ?? job.pull_request) : undefined;
  return { outcome, summary, commit, branch, pull_request };
}

function readLink(link: PullRequestLink | undefined): PullRequestLink | undefined {
  if (!link?.thread_id && !link?.url) return undefined;
  if (!/^https?:\/\/\S+$/.test(link.url))
    throw invalid("pull_request.url", `is ${quote(link.url)}: give an http or https URL`);
  return {
    thread_id: within("pull_request.thread_id", link.thread_id, 500),
    url: within("pull_request.url", link.url, 2_000),
  };
}

/** The wait after the `attempt`th failure. */
function backOffMs(firstMs: number, attempt: number): number {
  return Math.min(firstMs * 2 ** Math.min(attempt - 1, 30), Math.max(firstMs, MAX_BACK_OFF_MS));
}

/** Ends a run. Depending on the outcome, this also closes or releases the issue, and marks the job as stuck. */
export function decideFinish(rows: RunRows, result: RunResult, now: number): EventBody[] {
  const { run, back_off_ms } = rows.run;
  // If the issue was closed during the run, nobody needs a retry or an inbox item.
  const isWanted = run.dispatch_id !== "" || (rows.issue !== undefined && rows.issue.category !== "closed");
  const stuckReason = isWanted ? reasonStuck(rows, result) : undefined;
  const waitMs = result.outcome === "failed" ? backOffMs(back_off_ms, run.attempt) : (result.retryAfterMs ?? 0);
  const { usd, isComplete } = costOf(run);
  const value = RunFinished.fromPartial({
    ...result,
    title: rows.issue?.title ?? run.title,
    cost_usd: usd > 0 || isComplete ? usd : undefined,
    cost_status: run.cost_status,
    input_tokens: run.input_tokens,
    output_tokens: run.output_tokens,
    run_id: run.id,
    issue_id: rows.job.job.issue_id,
    dispatch_id: run.dispatch_id,
    session: run.role === "implementer" ? run.session : "",
    retry_at: isWanted && !stuckReason && waitMs > 0 ? timeOfMs(now + waitMs) : "",
  });
  return [
    { $case: "run_finished", value },
    ...decideIssueChange(rows, result),
    ...(stuckReason ? [jobStuck(rows, stuckReason, result)] : []),
  ];
}

function reasonStuck({ run: { run }, job }: RunRows, { outcome, stuck_on, limit }: RunResult): string | undefined {
  if (limit) return limit === "cost" ? BUDGET_REASON : undefined;
  if (outcome === "stopped") return "A person stopped it.";
  if (stuck_on === "approval") return "Its change waits for approval.";
  if (outcome === "needs_person") return "Its agent needs a person.";
  if (outcome === "failed" && run.attempt >= run.max_attempts)
    return run.attempt === 1 ? "Its one attempt failed." : `All ${run.attempt} attempts failed.`;
  if (outcome === "expired" && job.expired_runs + 1 >= MAX_EXPIRED_RUNS)
    return `Its last ${MAX_EXPIRED_RUNS} workers all stopped answering.`;
  return undefined;
}

function decideIssueChange(rows: RunRows, { outcome, commit, branch, pull_request }: RunResult): EventBody[] {
  const { issue } = rows;
  if (!issue || issue.category === "closed") return [];
  if (outcome === "landed") return [close(issue, `Landed as ${commit}${branch && ` on ${branch}`}.`)];
  if (outcome === "in_review" && issue.status !== "in_review")
    return [release(issue, "in_review", `It waits for ${pull_request?.url ?? (branch || commit)} to be merged.`)];
  // An issue keeps its claim until its report is stored, which closes it.
  if (!holdsIssue(rows) || outcome === "reported") return [];
  if (outcome === "expired") return [{ $case: "lease_expired", value: { issue_id: issue.id } }];
  return [release(issue, "open", "")];
}

/**
 * Handles the close of a job's pull request. One that was not merged was rejected, so the job becomes stuck and waits
 * for a person. A worker would only open the same pull request again.
 *
 * @param rows The job with its last run.
 */
export function decideReviewEnd(rows: RunRows, { merged, merge_commit }: ClosedItemRow): EventBody[] {
  const { issue } = rows;
  const { id: job_id, issue_id, pull_request, in_review } = rows.job.job;
  const ended: EventBody = {
    $case: "job_review_ended",
    value: { job_id, issue_id, pull_request, merged, merge_commit },
  };
  if (!issue || issue.category === "closed") return [ended];
  if (merged) {
    const reason = `Merged${merge_commit && ` as ${merge_commit}`} in ${pull_request?.url}`;
    return [ended, close(issue, reason, issue.lease !== null)];
  }
  if (!in_review || issue.lease) return [ended];
  const reason = `Its pull request ${pull_request?.url} was closed without being merged.`;
  return [
    ended,
    ...(issue.category === "open" ? [] : [release(issue, "open", "")]),
    jobStuck(rows, reason, { summary: "" }),
  ];
}

function close({ id }: IssueRow, reason: string, forced = false): EventBody {
  return { $case: "issue_closed", value: { issue_id: id, reason, forced, status: "closed" } };
}

function release({ id }: IssueRow, status: string, reason: string): EventBody {
  return { $case: "issue_released", value: { issue_id: id, reason, forced: false, status } };
}

export function jobStuck(
  { run, job: { job }, issue }: Omit<RunRows, "run"> & { readonly run: RunRow | undefined },
  reason: string,
  { summary, stuck_on }: Pick<RunResult, "summary" | "stuck_on">,
): EventBody {
  const value = {
    job_id: job.id,
    // A job that is stopped before its first run has neither yet.
    issue_id: job.issue_id || (issue?.id ?? ""),
    title: job.title || (issue?.title ?? ""),
    reason,
    run_id: run?.run.id ?? "",
    summary,
    log: clipStart(run?.log ?? "", MAX_INBOX_LOG_LENGTH),
    subscribers: [...(issue?.subscribers ?? [])],
    stuck_on,
  };
  return { $case: "job_stuck", value };
}
