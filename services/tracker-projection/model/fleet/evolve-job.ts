import type { Job, Run, RunFinished } from "../../../../libs/contracts/index.js";
import { endsDispatch, isSuccess } from "../../../../libs/domain/runs/outcomes.js";
import type { IssueRow, JobRow } from "../../store/tables.js";
import { keyOf } from "../rows/keys.js";
import type { Fact } from "../tracker-event.js";
import { withMark } from "./decide-start.js";

const MOST_COMMITS = 50;

const IDLE = { state: "idle", retry_at: "" };
const NO_PROBLEM = { failed_attempts: 0, problem: "", problem_run_id: "" };
const NOT_IN_REVIEW = { in_review: false, branch: "" };

/**
 * What an event does to the job that it is about.
 *
 * @param run The run that the event names, if any, as the event has left it.
 */
export function evolveJob(row: JobRow, { body }: Fact, run: Run | undefined): JobRow {
  const { job } = row;
  switch (body.$case) {
    case "run_started": {
      const { run_id, issue_id, title, url, dispatch_id, causes } = body.value;
      const running = change(row, { ...IDLE, state: "running", run_id, issue_id, title });
      return { ...running, url: row.url || url, dispatch_mark: withMark(row.dispatch_mark, dispatch_id, causes) };
    }
    case "run_reported": {
      const session = body.value.report?.session;
      const isCurrent = run?.role === "implementer" && run.id === job.run_id;
      return session && isCurrent ? change(row, { session, runner: run.runner }) : row;
    }
    case "commit_recorded": {
      const { commit, branch } = body.value;
      const others = job.commits.filter((known) => known.commit !== commit || known.branch !== branch);
      return change(row, { commits: [...others, { commit, branch }].slice(-MOST_COMMITS) });
    }
    case "run_finished": {
      const { outcome, dispatch_id, retry_at } = body.value;
      return {
        ...change(row, { state: retry_at ? "backing_off" : "idle", retry_at, ...resultOf(job, body.value) }),
        expired_runs: outcome === "expired" ? row.expired_runs + 1 : 0,
        done_dispatch: endsDispatch(outcome) ? dispatch_id : row.done_dispatch,
      };
    }
    case "back_off_ended":
      return change(row, IDLE);
    case "job_stuck": {
      const { summary, reason, run_id } = body.value;
      return change(row, { ...IDLE, state: "stuck", problem: summary || reason, problem_run_id: run_id });
    }
    case "job_retried":
      return { ...change(row, { ...IDLE, failed_attempts: 0 }), expired_runs: 0 };
    case "job_review_ended":
      return change(row, { ...NOT_IN_REVIEW, pull_request: undefined, commits: [] });
    default:
      return row;
  }
}

function resultOf(job: Job, { run_id, outcome, summary, branch, pull_request }: RunFinished): Partial<Job> {
  if (outcome === "landed") return { ...NO_PROBLEM, ...NOT_IN_REVIEW, commits: [] };
  if (outcome === "in_review") return { ...NO_PROBLEM, in_review: true, branch, pull_request };
  if (isSuccess(outcome)) return NO_PROBLEM;
  if (outcome !== "failed") return {};
  return { failed_attempts: job.failed_attempts + 1, problem: summary, problem_run_id: run_id };
}

/** Closing an issue settles its job, and opening one that waited to be merged ends that wait. */
export function followIssue(row: JobRow, before: IssueRow, after: IssueRow): JobRow {
  const isOver = ({ live, category }: IssueRow): boolean => !live || category === "closed";
  if (isOver(after) && !isOver(before)) {
    const state = row.job.state === "running" ? {} : IDLE;
    return { ...change(row, { ...state, ...NO_PROBLEM, ...NOT_IN_REVIEW, commits: [] }), expired_runs: 0 };
  }
  const isTakenBack = after.category === "open" && before.category !== "open" && !before.lease;
  return isTakenBack && row.job.in_review ? change(row, NOT_IN_REVIEW) : row;
}

/** Fills in the columns that follow from a job. */
export function deriveJob(row: JobRow, time: string): JobRow {
  const { state, in_review, pull_request, retry_at } = row.job;
  return {
    ...change(row, { updated_at: time }),
    listed_as: state !== "idle" ? state : in_review ? "in_review" : null,
    pull_key: pull_request?.thread_id ? keyOf(row.repository_id, pull_request.thread_id) : null,
    due_at: retry_at ? Date.parse(retry_at) : null,
  };
}

function change(row: JobRow, changes: Partial<Job>): JobRow {
  return { ...row, job: { ...row.job, ...changes } };
}
