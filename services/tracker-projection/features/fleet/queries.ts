import { sql } from "kysely";
import { invalid } from "../../../../libs/contracts/arguments.js";
import type { Dispatch, Job, Run } from "../../../../libs/contracts/index.js";
import type { Offer } from "../../model/fleet/decide-start.js";
import { runIdOf, runLost, type Work } from "../../model/fleet/run-lease.js";
import { hashLease } from "../../model/issues/lease.js";
import { blankJob } from "../../store/blank-rows.js";
import type { Query } from "../../store/reader.js";
import { wholeRows } from "../../store/reader.js";
import type { IssueRow, JobRow, RunRow } from "../../store/tables.js";
import { issueNotFound, type TrackerState } from "../../store/tracker-state.js";
import type { TrackerView } from "../../store/tracker-view.js";

const RUNS_IN_STORY = 50;

export async function jobOfIssue(state: TrackerState, issue: IssueRow): Promise<JobRow> {
  const key = state.key(issue.job?.id ?? issue.id);
  return (await state.jobs.get(key)) ?? blankJob(key);
}

async function issueOfJob(state: TrackerState, { job }: JobRow): Promise<IssueRow | undefined> {
  const issue = job.issue_id ? await state.issues.get(state.key(job.issue_id)) : undefined;
  return issue?.live ? issue : undefined;
}

/** The job that a person means by the id of an issue, of a thread, or of a job's pull request. */
export async function requireJob(state: TrackerState, id: string): Promise<JobRow> {
  const key = state.key(id.trim());
  const issue = await state.issues.get(key);
  if (issue?.live) return jobOfIssue(state, issue);
  const job = (await jobsOfPulls(state, [key])).get(key) ?? (await state.jobs.get(key));
  if (!job) throw issueNotFound(id);
  return job;
}

export async function workOf(state: TrackerState, runId: string): Promise<Work | undefined> {
  const run = await state.runs.get(state.key(runId));
  const job = run && (await state.jobs.get(run.job_key));
  return run && job && { run, job, issue: await issueOfJob(state, job) };
}

/** The run that a lease was granted to, whether or not that has ended. */
export async function workUnder(state: TrackerState, leaseId: string): Promise<Work> {
  if (leaseId.trim() === "") throw invalid("lease", "is empty: pass the one that the run was started with");
  const work = await workOf(state, runIdOf(leaseId));
  if (work?.run.lease_hash !== hashLease(leaseId)) throw runLost("");
  return work;
}

export function stateOf({ run: { run }, job: { job } }: Work): { run: Run; job: Job } {
  return { run, job };
}

/** Each dispatch with its job: the one that opened its pull request, that of the issue that mirrors it, or its own. */
export async function offersOf(view: TrackerView, dispatches: readonly Dispatch[]): Promise<Offer[]> {
  if (dispatches.length === 0) return [];
  const keyOf = ({ thread }: Dispatch): string => view.key(thread?.id ?? "");
  const pulls = await jobsOfPulls(view, dispatches.map(keyOf));
  // Asked for live issues, or for an order, the planner could walk another index through the whole repository.
  const addressed = await view.reader
    .from("issues")
    .$call(wholeRows("issues"))
    .where("repository_id", "=", view.repositoryId)
    .where(sql<boolean>`origin is not null`)
    .where(sql<boolean>`external_ref = any(${dispatches.flatMap(({ thread }) => thread?.url || [])})`)
    .execute();
  const mirrors = addressed.filter(({ live }) => live).sort((a, b) => (a.key < b.key ? -1 : 1));
  view.issues.addLoaded(mirrors);
  await view.jobs.load([...dispatches.map(keyOf), ...mirrors.map(({ id, job }) => view.key(job?.id ?? id))]);

  const offers: Offer[] = [];
  for (const dispatch of dispatches) {
    const key = keyOf(dispatch);
    const mirror = mirrors.find(({ external_ref }) => external_ref === dispatch.thread?.url);
    const job = pulls.get(key) ?? (mirror ? await jobOfIssue(view, mirror) : (view.jobs.loaded(key) ?? blankJob(key)));
    offers.push({ dispatch, job, issue: (await issueOfJob(view, job)) ?? mirror });
  }
  return offers;
}

async function jobsOfPulls(state: TrackerState, keys: readonly string[]): Promise<Map<string | null, JobRow>> {
  const rows = await state.reader
    .from("jobs")
    .$call(wholeRows("jobs"))
    .where(sql<boolean>`pull_key = any(${keys})`)
    .execute();
  state.jobs.addLoaded(rows);
  return new Map(rows.map((row) => [row.pull_key, state.jobs.loaded(row.key) ?? row]));
}

/** The repository's runs, newest first. */
export function newestRuns(state: TrackerState): Query<"runs"> {
  return state.reader.from("runs").where("repository_id", "=", state.repositoryId).orderBy("position", "desc");
}

/** The runs that are under way. */
export async function runningRuns(state: TrackerState): Promise<RunRow[]> {
  const rows = await newestRuns(state).$call(wholeRows("runs")).where(sql<boolean>`outcome = 'running'`).execute();
  state.runs.addLoaded(rows);
  return rows;
}

export async function runsOfIssue(state: TrackerState, { job }: IssueRow): Promise<Run[]> {
  if (!job) return [];
  const query = newestRuns(state).select("run").where("job_key", "=", state.key(job.id));
  return (await query.limit(RUNS_IN_STORY).execute()).map(({ run }) => run).reverse();
}

export function withLog({ run, log }: RunRow): Run {
  return { ...run, log };
}
