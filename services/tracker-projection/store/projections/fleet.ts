import { isDeepStrictEqual } from "node:util";
import { evolveFleet, withRunTotals } from "../../model/fleet/evolve-fleet.js";
import { deriveJob, evolveJob, followIssue } from "../../model/fleet/evolve-job.js";
import { evolveRun, followLease, revokeRun } from "../../model/fleet/evolve-run.js";
import { fleetOf } from "../../model/fleet/limits.js";
import { JobRow, RunRow } from "../../model/rows/fleet.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";
import { putRun } from "./renewals.js";

/**
 * Applies an event to its run, its job and the fleet's state. If the issue's copy of the job changes, this returns the
 * issue with the new copy, for the caller to store.
 *
 * @param before The event's issue, as it was before the event.
 */
export async function projectFleet(
  state: TrackerState,
  event: TrackerEvent,
  before: IssueRow | undefined,
): Promise<IssueRow | undefined> {
  const { body, position, time, issueKey } = event;
  const issue = issueKey ? state.node(issueKey) : undefined;
  const runId = "run_id" in body.value ? body.value.run_id : undefined;
  const run = runId ? await projectRun(state, event, runId) : undefined;
  if (/^(fleet|runner)_/.test(body.$case)) {
    const repository = await state.repository();
    state.repositories.put({ ...repository, fleet: evolveFleet(fleetOf(repository), event) }, position);
  }

  const jobKey = run?.job_key ?? ("job_id" in body.value ? state.key(body.value.job_id) : undefined);
  const changed = jobKey
    ? evolveJob((await state.jobs.get(jobKey)) ?? new JobRow(jobKey), event, run?.run)
    : issue && (await projectIssueChange(state, event, before, issue));
  if (!changed) return undefined;
  if (changed !== state.jobs.loaded(changed.key)) state.jobs.put(deriveJob(changed, time), position);

  const { id, state: jobState, retry_at, in_review, stuck_on } = changed.job;
  const job = { id, state: jobState, retry_at, in_review, ...(stuck_on === "plan" && { has_plan: true as const }) };
  return issue && !isDeepStrictEqual(issue.job, job) ? { ...issue, job } : undefined;
}

async function projectRun(state: TrackerState, event: TrackerEvent, id: string): Promise<RunRow> {
  const before = (await state.runs.get(state.key(id))) ?? new RunRow(state.key(id));
  const after = evolveRun(before, event);
  if (after === before) return after;
  putRun(state, before, after, event);

  const repository = await state.repository();
  const fleet = withRunTotals(fleetOf(repository), before.run, after.run, event.time);
  if (fleet) state.repositories.put({ ...repository, fleet }, event.position);
  return after;
}

/** Returns an issue's updated job, after an event that is about the issue and not about a run. */
async function projectIssueChange(
  state: TrackerState,
  event: TrackerEvent,
  before: IssueRow | undefined,
  issue: IssueRow,
): Promise<JobRow | undefined> {
  if (!before?.job) {
    // A thread often gets a job before a source syncs it as an issue. Linking the two keeps a second agent off it.
    const isNewlySynced = issue.live && issue.origin && !before?.live;
    const row = isNewlySynced ? await state.jobs.withoutIssue(issue.external_ref) : undefined;
    return row && { ...row, job: { ...row.job, issue_id: issue.id } };
  }
  const row = await state.jobs.get(state.key(before.job.id));
  const run = row?.job.state === "running" ? await state.runs.get(state.key(row.job.run_id)) : undefined;
  if (run && run.lease_hash === before.lease?.hash && issue.lease !== before.lease)
    putRun(state, run, followLease(run, issue, event), event);
  // A dispatch's run may work on an issue that it has not claimed.
  else if (run && (event.body.$case === "issue_closed" || event.body.$case === "issue_deleted"))
    state.runs.put(revokeRun(run, event), event.position);
  return row && followIssue(row, before, issue);
}
