import type { Instruction, Job, Run, RunFinished } from "../../../../libs/contracts/index.js";
import { endsDispatch, isSuccess } from "../../../../libs/domain/runs/outcomes.js";
import type { JobRow } from "../rows/fleet.js";
import type { IssueRow } from "../rows/issue.js";
import { keyOf } from "../rows/keys.js";
import type { TrackerEvent } from "../tracker-event.js";
import { withDispatchMark } from "./decide-start.js";

const MAX_COMMITS = 50;

const IDLE = { state: "idle", retry_at: "", stuck_on: undefined, reserved_for: undefined } as const;
const NO_PROBLEM = {
  failed_attempts: 0,
  problem: "",
  problem_run_id: "",
  awaits_approval: undefined,
  approved: undefined,
  instructions: undefined,
  cost_limit_usd: undefined,
};
/** A person has dealt with what the job was stuck on, so the next run is not told of a problem. */
const SETTLED = { problem: "", problem_run_id: "" };
const NOT_IN_REVIEW = { in_review: false, branch: "" };

/**
 * Applies an event to the job that it is about.
 *
 * @param run The run that the event names, if any, with the event already applied.
 */
export function evolveJob(row: JobRow, { body, account: by }: TrackerEvent, run: Run | undefined): JobRow {
  const { job } = row;
  switch (body.$case) {
    case "run_started": {
      const { run_id, issue_id, title, url, dispatch_id, causes } = body.value;
      const running = change(row, { ...IDLE, state: "running", run_id, issue_id, title, awaits_approval: undefined });
      return {
        ...running,
        url: row.url || url,
        dispatch_mark: withDispatchMark(row.dispatch_mark, dispatch_id, causes),
      };
    }
    case "run_reported": {
      const { session, awaits_approval } = body.value.report ?? {};
      if (run?.role !== "implementer" || run.id !== job.run_id || !(session || awaits_approval)) return row;
      return change(row, {
        ...(session && { session, runner: run.runner }),
        ...(awaits_approval && { awaits_approval }),
      });
    }
    case "commit_recorded": {
      const { commit, branch } = body.value;
      const others = job.commits.filter((known) => known.commit !== commit || known.branch !== branch);
      return change(row, { commits: [...others, { commit, branch }].slice(-MAX_COMMITS) });
    }
    case "run_finished": {
      const { outcome, dispatch_id, retry_at } = body.value;
      return {
        ...change(row, { state: retry_at ? "backing_off" : "idle", retry_at, ...changesAfterRun(job, body.value) }),
        expired_runs: outcome === "expired" ? row.expired_runs + 1 : 0,
        done_dispatch: endsDispatch(outcome) ? dispatch_id : row.done_dispatch,
      };
    }
    case "back_off_ended":
      return change(row, IDLE);
    case "job_stuck": {
      const { summary, reason, run_id, issue_id, title, stuck_on } = body.value;
      const problem = { problem: summary || reason, problem_run_id: run_id };
      const grant = stuck_on === "budget" && { cost_limit_usd: undefined };
      return change(row, { ...IDLE, state: "stuck", ...problem, ...grant, issue_id, title, stuck_on });
    }
    case "job_retried": {
      const settled = job.stuck_on === "budget" && SETTLED;
      return {
        ...change(row, { ...IDLE, ...settled, failed_attempts: 0, awaits_approval: undefined }),
        expired_runs: 0,
      };
    }
    case "budget_granted":
      return change(row, { issue_id: job.issue_id || body.value.issue_id, cost_limit_usd: body.value.cost_limit_usd });
    case "job_reserved":
      return change(row, { state: "backing_off", retry_at: body.value.until, reserved_for: body.value.host });
    case "job_stopped":
      return change(row, { awaits_approval: undefined });
    case "change_approved":
      return change(row, { ...SETTLED, approved: body.value.digest });
    case "plan_proposed":
    case "plan_edited":
      return change(row, { awaits_approval: body.value.digest });
    case "plan_approved":
      return change(row, { ...IDLE, ...NO_PROBLEM });
    case "run_steered":
      return instruct(row, { kind: "steer", by, text: body.value.text, question: "" });
    case "question_answered":
      return instruct(change(row, SETTLED), {
        kind: "answer",
        by,
        text: body.value.text,
        question: body.value.question,
      });
    case "rework_requested": {
      // The job keeps its branch, so that the rework becomes one more commit there.
      const reopened = change(row, { ...(job.stuck_on && SETTLED), in_review: false, approved: undefined });
      return instruct(reopened, { kind: "rework", by, text: body.value.text, question: "" });
    }
    case "job_review_ended":
      return change(row, { ...NOT_IN_REVIEW, pull_request: undefined, commits: [] });
    default:
      return row;
  }
}

function instruct(row: JobRow, instruction: Instruction): JobRow {
  return change(row, { instructions: { items: [...(row.job.instructions?.items ?? []), instruction] } });
}

function changesAfterRun(
  job: Job,
  { run_id, outcome, summary, branch, pull_request }: RunFinished,
): Partial<JobRow["job"]> {
  if (outcome === "landed") return { ...NO_PROBLEM, ...NOT_IN_REVIEW, commits: [] };
  if (outcome === "in_review") return { ...NO_PROBLEM, in_review: true, branch, pull_request };
  if (isSuccess(outcome)) return NO_PROBLEM;
  if (outcome !== "failed") return {};
  return { failed_attempts: job.failed_attempts + 1, problem: summary, problem_run_id: run_id };
}

/** Closing or deleting an issue resets its job. Setting an issue in review back to open ends the wait for the merge. */
export function followIssue(row: JobRow, before: IssueRow, after: IssueRow): JobRow {
  const isOver = ({ live, category }: IssueRow): boolean => !live || category === "closed";
  if (isOver(after) && !isOver(before)) {
    const state = row.job.state === "running" ? {} : IDLE;
    return { ...change(row, { ...state, ...NO_PROBLEM, ...NOT_IN_REVIEW, commits: [] }), expired_runs: 0 };
  }
  const isReopened = after.category === "open" && before.category !== "open" && !before.lease;
  return isReopened && row.job.in_review ? change(row, NOT_IN_REVIEW) : row;
}

/** Computes the indexed columns of a job's row. */
export function deriveJob(row: JobRow, time: string): JobRow {
  const { state, in_review, pull_request, retry_at } = row.job;
  return {
    ...change(row, { updated_at: time }),
    listed_as: state !== "idle" ? state : in_review ? "in_review" : null,
    pull_key: pull_request?.thread_id ? keyOf(row.repository_id, pull_request.thread_id) : null,
    due_at: retry_at ? Date.parse(retry_at) : null,
  };
}

function change(row: JobRow, changes: Partial<JobRow["job"]>): JobRow {
  return { ...row, job: { ...row.job, ...changes } };
}
