import { clipEnd, clipStart } from "../../../../libs/common/text/clip.js";
import { commitArgument, invalid, oneOf, within } from "../../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { type FinishRunRequest, type PullRequestLink, RunFinished } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { type Outcome, WORKER_OUTCOMES } from "../../../../libs/domain/runs/outcomes.js";
import type { EndingRow, IssueRow } from "../../store/tables.js";
import { timeOfMs } from "../time.js";
import { readBranch } from "./decide-report.js";
import { holdsIssue, type Work } from "./run-lease.js";

/** How a run ends. */
export interface Finish {
  readonly outcome: Outcome;
  readonly summary: string;
  readonly commit?: string;
  readonly branch?: string;
  readonly pull_request?: PullRequestLink | undefined;
  readonly retryAfterMs?: number | undefined;
}

const LONGEST_BACK_OFF_MS = 5 * 60_000;
const USUAL_RATE_LIMIT_MS = 60_000;
const LONGEST_SUMMARY = 8_000;
const LOG_IN_INBOX = 2_000;

/** A worker that dies is no fault of the job's, unless the job kills every worker that takes it. */
const MOST_EXPIRED_RUNS = 5;

export function readFinish({ run: { run }, job: { job } }: Work, request: FinishRunRequest): Finish {
  const outcome = oneOf("outcome", request.outcome, WORKER_OUTCOMES);
  const summary = clipEnd(request.summary, LONGEST_SUMMARY);
  if (outcome === "answered" && !run.dispatch_id)
    throw invalid("outcome", "is answered, which is for a dispatch: an issue with no change has failed");
  if (request.runner_trouble && outcome !== "rate_limited")
    throw invalid("runner_trouble", `comes with the outcome ${outcome}: give it only with rate_limited`);
  if (outcome === "rate_limited")
    return {
      outcome,
      summary,
      retryAfterMs: durationArgument("retry_after", request.retry_after) ?? USUAL_RATE_LIMIT_MS,
    };
  if (outcome !== "landed" && outcome !== "in_review") return { outcome, summary };

  if (run.role === "reviewer") throw invalid("outcome", `is ${outcome}, and a reviewer changes nothing: use answered`);
  const recorded = job.commits.findLast(({ commit }) => request.commit === "" || commit === request.commit);
  const commit = commitArgument("commit", request.commit || (recorded?.commit ?? ""));
  const branch = readBranch(request.branch || (recorded?.branch ?? ""));
  const pull_request = outcome === "in_review" ? (readLink(request.pull_request) ?? job.pull_request) : undefined;
  return { outcome, summary, commit, branch, pull_request };
}

function readLink(link: PullRequestLink | undefined): PullRequestLink | undefined {
  if (!link?.thread_id && !link?.url) return undefined;
  if (!/^https?:\/\/\S+$/.test(link.url)) throw invalid("pull_request.url", `is ${quote(link.url)}: give its address`);
  return {
    thread_id: within("pull_request.thread_id", link.thread_id, 500),
    url: within("pull_request.url", link.url, 2_000),
  };
}

/** The wait after the `attempt`th failure. */
function backOffMs(firstMs: number, attempt: number): number {
  return Math.min(firstMs * 2 ** Math.min(attempt - 1, 30), Math.max(firstMs, LONGEST_BACK_OFF_MS));
}

/** Ends a run, and moves its job and its issue on. */
export function decideFinish(work: Work, finish: Finish, now: number): EventBody[] {
  const { run, back_off_ms } = work.run;
  // Whoever closed the issue meanwhile has no use for a retry, nor for an item in their inbox.
  const isWanted = run.dispatch_id !== "" || (work.issue !== undefined && work.issue.category !== "closed");
  const stuckReason = isWanted ? reasonStuck(work, finish) : undefined;
  const waitMs = finish.outcome === "failed" ? backOffMs(back_off_ms, run.attempt) : (finish.retryAfterMs ?? 0);
  const value = RunFinished.fromPartial({
    ...finish,
    run_id: run.id,
    issue_id: work.job.job.issue_id,
    dispatch_id: run.dispatch_id,
    session: run.role === "implementer" ? run.session : "",
    retry_at: isWanted && !stuckReason && waitMs > 0 ? timeOfMs(now + waitMs) : "",
  });
  return [
    { $case: "run_finished", value },
    ...moveIssue(work, finish),
    ...(stuckReason ? [stuck(work, stuckReason, finish.summary)] : []),
  ];
}

function reasonStuck({ run: { run }, job }: Work, { outcome }: Finish): string | undefined {
  if (outcome === "needs_person") return "Its agent needs a person.";
  if (outcome === "failed" && run.attempt >= run.max_attempts)
    return run.attempt === 1 ? "Its one attempt failed." : `All ${run.attempt} attempts failed.`;
  if (outcome === "expired" && job.expired_runs + 1 >= MOST_EXPIRED_RUNS)
    return `Its last ${MOST_EXPIRED_RUNS} workers all stopped answering.`;
  return undefined;
}

function moveIssue(work: Work, { outcome, commit, branch, pull_request }: Finish): EventBody[] {
  const { issue } = work;
  if (!issue || issue.category === "closed") return [];
  if (outcome === "landed") return [close(issue, `Landed as ${commit}${branch && ` on ${branch}`}.`)];
  if (outcome === "in_review" && issue.status !== "in_review")
    return [release(issue, "in_review", `It waits for ${pull_request?.url ?? (branch || commit)} to be merged.`)];
  if (!holdsIssue(work)) return [];
  return [
    outcome === "expired" ? { $case: "lease_expired", value: { issue_id: issue.id } } : release(issue, "open", ""),
  ];
}

/**
 * Follows a job's pull request to its end. One that was closed unmerged was turned down, so its issue goes to a person
 * and not straight back to a worker, which would only open it again.
 *
 * @param work With the job's last run.
 */
export function decideReviewEnd(work: Work, { merged, merge_commit }: EndingRow): EventBody[] {
  const { issue } = work;
  const { id: job_id, issue_id, pull_request, in_review } = work.job.job;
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
  return [ended, ...(issue.category === "open" ? [] : [release(issue, "open", "")]), stuck(work, reason, "")];
}

function close({ id }: IssueRow, reason: string, forced = false): EventBody {
  return { $case: "issue_closed", value: { issue_id: id, reason, forced, status: "closed" } };
}

function release({ id }: IssueRow, status: string, reason: string): EventBody {
  return { $case: "issue_released", value: { issue_id: id, reason, forced: false, status } };
}

function stuck({ run, job: { job }, issue }: Work, reason: string, summary: string): EventBody {
  const value = {
    job_id: job.id,
    issue_id: job.issue_id,
    title: job.title,
    reason,
    run_id: run.run.id,
    summary,
    log: clipStart(run.log, LOG_IN_INBOX),
    subscribers: [...(issue?.subscribers ?? [])],
  };
  return { $case: "job_stuck", value };
}
