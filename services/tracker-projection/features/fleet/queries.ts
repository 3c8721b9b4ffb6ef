import { sql } from "kysely";
import { invalid } from "../../../../libs/contracts/arguments.js";
import type { Dispatch, Job, Run } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { runIdOf } from "../../../../libs/domain/runs/run-id.js";
import type { Candidate } from "../../model/fleet/decide-start.js";
import type { JobRows } from "../../model/fleet/decide-steering.js";
import { type RunRows, runLost } from "../../model/fleet/run-lease.js";
import { hashLease } from "../../model/issues/lease.js";
import { JobRow, type RunRow } from "../../model/rows/fleet.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { Query } from "../../store/caches/reader.js";
import { issueNotFound, type TrackerState } from "../../store/tracker-state.js";
import type { TrackerView } from "../../store/tracker-view.js";

const MAX_RUNS_EXPLAINED = 50;

export async function jobOfIssue(state: TrackerState, issue: IssueRow): Promise<JobRow> {
  const key = state.key(issue.job?.id ?? issue.id);
  return (await state.jobs.get(key)) ?? new JobRow(key);
}

async function issueOfJob(state: TrackerState, { job }: JobRow): Promise<IssueRow | undefined> {
  const issue = job.issue_id ? await state.issues.get(state.key(job.issue_id)) : undefined;
  return issue?.live ? issue : undefined;
}

/** Finds a job by the id of its issue, its thread or its pull request. */
export async function requireJob(state: TrackerState, id: string): Promise<JobRow> {
  const key = state.key(id.trim());
  const issue = await state.issues.get(key);
  if (issue?.live) return jobOfIssue(state, issue);
  const job = (await jobsOfPulls(state, [key])).get(key) ?? (await state.jobs.get(key));
  if (!job) throw issueNotFound(id);
  return job;
}

/** Like `requireJob`, and also by the id of the job's newest run. An older run is refused, since the job has moved on. */
export async function requireJobRows(state: TrackerState, id: string): Promise<JobRows> {
  const named = await findRun(state, id.trim());
  if (named && named.job.job.run_id !== named.run.run.id) {
    const { issue_id, id: job_id, run_id } = named.job.job;
    const message = `${issue_id || job_id} has had a newer run since ${named.run.run.id}: look at \`muster runs ${run_id}\` first.`;
    throw new Refusal("wrong_job_state", message, { id, run_id });
  }
  if (named) return named;
  const job = await requireJob(state, id);
  const issue = await state.issues.get(state.key(job.job.issue_id || job.job.id));
  const run = job.job.run_id ? await state.runs.get(state.key(job.job.run_id)) : undefined;
  return { job, run, issue: issue?.live ? issue : undefined };
}

export async function findRun(state: TrackerState, runId: string): Promise<RunRows | undefined> {
  const run = await state.runs.get(state.key(runId));
  const job = run && (await state.jobs.get(run.job_key));
  return run && job && { run, job, issue: await issueOfJob(state, job) };
}

/** Finds the run that a lease was granted to, even if the run has ended. */
export async function requireRunByLease(state: TrackerState, leaseId: string): Promise<RunRows> {
  if (leaseId.trim() === "") throw invalid("lease", "is empty: pass the one that the run was started with");
  const rows = await findRun(state, runIdOf(leaseId));
  if (rows?.run.lease_hash !== hashLease(leaseId)) throw runLost("");
  return rows;
}

export function runAndJob({ run: { run }, job: { job } }: RunRows): { run: Run; job: Job } {
  return { run, job };
}

/**
 * Pairs each dispatch with a job: the job that opened its pull request, or else the job of the issue that is synced
 * from its thread, or else the thread's own job.
 */
export async function candidatesFor(view: TrackerView, dispatches: readonly Dispatch[]): Promise<Candidate[]> {
  if (dispatches.length === 0) return [];
  const keyOf = ({ thread }: Dispatch): string => view.key(thread?.id ?? "");
  const pulls = await jobsOfPulls(view, dispatches.map(keyOf));
  // Filtering and sorting are done afterwards, because in SQL they could make the planner choose a much slower index.
  const urls = dispatches.flatMap(({ thread }) => thread?.url || []);
  const withUrl = await view.issues.fetch(
    view.inRepository("issues").where(sql<boolean>`origin is not null and external_ref = any(${urls})`),
  );
  const syncedIssues = withUrl.filter(({ live }) => live).sort((a, b) => (a.key < b.key ? -1 : 1));
  await view.jobs.load([...dispatches.map(keyOf), ...syncedIssues.map(({ id, job }) => view.key(job?.id ?? id))]);

  const candidates: Candidate[] = [];
  for (const dispatch of dispatches) {
    const key = keyOf(dispatch);
    const synced = syncedIssues.find(({ external_ref }) => external_ref === dispatch.thread?.url);
    const job =
      pulls.get(key) ?? (synced ? await jobOfIssue(view, synced) : (view.jobs.loaded(key) ?? new JobRow(key)));
    candidates.push({ dispatch, job, issue: (await issueOfJob(view, job)) ?? synced });
  }
  return candidates;
}

async function jobsOfPulls(state: TrackerState, keys: readonly string[]): Promise<Map<string | null, JobRow>> {
  const rows = await state.jobs.fetch(state.from("jobs").where(sql<boolean>`pull_key = any(${keys})`));
  return new Map(rows.map((row) => [row.pull_key, state.jobs.loaded(row.key) ?? row]));
}

export function newestRuns(state: TrackerState): Query<"runs"> {
  return state.inRepository("runs").orderBy("position", "desc");
}

export function runningRuns(state: TrackerState): Query<"runs"> {
  return newestRuns(state).where(sql<boolean>`outcome = 'running'`);
}

export async function runsOfIssue(state: TrackerState, { job }: IssueRow): Promise<Run[]> {
  if (!job) return [];
  const query = newestRuns(state).select("run").where("job_key", "=", state.key(job.id));
  return (await query.limit(MAX_RUNS_EXPLAINED).execute()).map(({ run }) => run).reverse();
}

export function withLog({ run, log }: RunRow): Run {
  return { ...run, log };
}
