import { isDeepStrictEqual } from "node:util";
import type { Run } from "../../../../libs/contracts/index.js";
import { evolveOutages } from "../../model/fleet/decide-outage.js";
import { deriveJob, evolveJob, followIssue } from "../../model/fleet/evolve-job.js";
import { evolveRun, followLease } from "../../model/fleet/evolve-run.js";
import { fleetOf, spentOn } from "../../model/fleet/limits.js";
import type { Fact } from "../../model/tracker-event.js";
import { blankJob, blankRun } from "../blank-rows.js";
import type { FleetState, IssueRow, JobRow, RunRow } from "../tables.js";
import type { TrackerState } from "../tracker-state.js";

/**
 * Brings runs, jobs and the repository's counts up to date. Gives the event's issue if what it knows of its job changes.
 *
 * @param before The issue that the event is about, as it stood.
 */
export async function projectFleet(
  state: TrackerState,
  fact: Fact,
  before: IssueRow | undefined,
): Promise<IssueRow | undefined> {
  const { body, position, time, issueKey } = fact;
  const issue = issueKey ? state.node(issueKey) : undefined;
  const run = "run_id" in body.value ? await projectRun(state, fact, body.value.run_id) : undefined;
  if (/^(fleet|runner)_/.test(body.$case)) await changeFleet(state, fact, (fleet) => evolveFleet(fleet, fact));

  const jobKey = run?.job_key ?? ("job_id" in body.value ? state.key(body.value.job_id) : undefined);
  const changed = jobKey
    ? evolveJob((await state.jobs.get(jobKey)) ?? blankJob(jobKey), fact, run?.run)
    : issue && (await projectIssueChange(state, fact, before, issue));
  if (!changed) return undefined;
  if (changed !== state.jobs.loaded(changed.key)) state.jobs.put(deriveJob(changed, time), position);

  const { id, state: jobState, retry_at, in_review } = changed.job;
  const job = { id, state: jobState, retry_at, in_review };
  return issue && !isDeepStrictEqual(issue.job, job) ? { ...issue, job } : undefined;
}

async function projectRun(state: TrackerState, fact: Fact, id: string): Promise<RunRow> {
  const before = (await state.runs.get(state.key(id))) ?? blankRun(state.key(id));
  const after = evolveRun(before, fact);
  if (after === before) return after;
  state.runs.put(after, fact.position);

  const growth = (measure: (run: Run) => number): number => measure(after.run) - measure(before.run);
  const running = growth(({ outcome }) => Number(outcome === "running"));
  const tokens = growth((run) => run.input_tokens + run.output_tokens);
  const cost = growth((run) => run.cost_usd);
  if (running === 0 && tokens === 0 && cost === 0) return after;
  await changeFleet(state, fact, (fleet) => {
    const spent = spentOn(fleet, Date.parse(fact.time));
    // Sums of cents would otherwise fall a hair short of the budget that they have reached.
    const cost_usd = Number((spent.cost_usd + cost).toFixed(9));
    return { ...fleet, running: fleet.running + running, spent: { ...spent, tokens: spent.tokens + tokens, cost_usd } };
  });
  return after;
}

/** The job of an issue that something other than a run has changed. */
async function projectIssueChange(
  state: TrackerState,
  fact: Fact,
  before: IssueRow | undefined,
  issue: IssueRow,
): Promise<JobRow | undefined> {
  if (!before?.job) {
    // Triage often hears of a thread before a source has mirrored it. Its issue must not then go to a second agent.
    const isNewMirror = issue.live && issue.origin && !before?.live;
    const row = isNewMirror ? await state.jobs.withoutIssue(state.repositoryId, issue.external_ref) : undefined;
    return row && { ...row, job: { ...row.job, issue_id: issue.id } };
  }
  const row = await state.jobs.get(state.key(before.job.id));
  const run = row?.job.state === "running" ? await state.runs.get(state.key(row.job.run_id)) : undefined;
  if (run && run.lease_hash === before.lease?.hash && issue.lease !== before.lease)
    state.runs.put(followLease(run, issue, fact), fact.position);
  return row && followIssue(row, before, issue);
}

function evolveFleet(fleet: FleetState, { body, account, time }: Fact): FleetState {
  switch (body.$case) {
    case "fleet_paused":
      return { ...fleet, pause: { by: account, at: time, reason: body.value.reason } };
    case "fleet_resumed":
      return { ...fleet, pause: null };
    case "fleet_limits_changed":
      return { ...fleet, limits: body.value.limits ?? fleet.limits };
    case "runner_failed":
    case "runner_resumed":
      return { ...fleet, outages: evolveOutages(fleet.outages ?? [], body) };
    default:
      return fleet;
  }
}

async function changeFleet(state: TrackerState, fact: Fact, change: (fleet: FleetState) => FleetState): Promise<void> {
  const repository = await state.repository();
  state.repositories.put({ ...repository, fleet: change(fleetOf(repository)) }, fact.position);
}
