import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Event, RunFinished, RunReported, RunStarted } from "../../../libs/contracts/index.js";
import type { Phase } from "../../../libs/domain/runs/statistics.js";
import {
  afterRun,
  type ChangeFacts,
  countsOfLanding,
  enterPhase,
  newChange,
  phaseOfStep,
} from "../model/statistics/change-facts.js";
import { causeOf } from "../model/statistics/failure-cause.js";
import { groupsOf, type Subject } from "../model/statistics/groups.js";
import { type IssueFacts, issueChanges, UNKNOWN_ISSUE } from "../model/statistics/issue-facts.js";
import { countsOfRun, type RunFacts, startedRun, withReport } from "../model/statistics/run-facts.js";
import { StatisticsState } from "./statistics-state.js";
import type { StatisticsDatabase } from "./statistics-tables.js";

const MAX_ANCESTORS = 50;

/** Applies a page of the tracker's events to a repository's statistics. */
export async function projectStatistics(
  db: StatisticsDatabase,
  repositoryId: string,
  events: readonly Event[],
): Promise<void> {
  const state = new StatisticsState(db, repositoryId);
  const steps = events.flatMap(({ body, time }) =>
    body ? { body, time: Number(time), changes: issueChanges(body, Number(time)) } : [],
  );
  state.issues.expect(steps.flatMap(({ changes }) => changes.map(([id]) => id)));
  state.runs.expect(
    steps.flatMap(({ body }) => (body.$case.startsWith("run_") && "run_id" in body.value && body.value.run_id) || []),
  );
  state.changes.expect(steps.flatMap(({ body }) => ("job_id" in body.value && body.value.job_id) || []));
  for (const { body, time, changes } of steps) {
    for (const [id, change] of changes) {
      const before = (await state.issues.get(id)) ?? UNKNOWN_ISSUE;
      const after = change(before);
      if (after !== before) state.issues.put(id, after);
    }
    await projectWork(state, body, time);
  }
  await state.write();
}

async function projectWork(state: StatisticsState, body: EventBody, time: number): Promise<void> {
  switch (body.$case) {
    case "run_started":
      return start(state, body.value, time);
    case "run_reported":
      return report(state, body.value, time);
    case "run_finished":
      return finish(state, body.value, time);
    case "job_stuck":
      return enter(state, body.value.job_id, "person", time);
    case "job_retried":
    case "rework_requested":
      return enter(state, body.value.job_id, "between", time);
    case "job_review_ended": {
      const { job_id, merged } = body.value;
      const change = await state.changes.get(job_id);
      if (!change?.isDelivered) return;
      if (merged) return land(state, job_id, change, time);
      return state.changes.put(job_id, { ...change, hasFailed: true, isDelivered: false });
    }
    case "issue_closed": {
      const { job_id = "" } = (await state.issues.get(body.value.issue_id)) ?? {};
      const change = job_id ? await state.changes.get(job_id) : undefined;
      if (!change) return;
      // With no forge, a worker closes the issue in these words once a person has merged its branch.
      if (change.isDelivered && body.value.reason.startsWith("Landed as ")) return land(state, job_id, change, time);
      // A delivered change is kept, because a forge can close an issue before Muster hears of the merge.
      if (!change.isDelivered) state.changes.put(job_id, undefined);
    }
  }
}

async function start(state: StatisticsState, started: RunStarted, time: number): Promise<void> {
  const { run_id, job_id, issue_id, dispatch_id, role } = started;
  state.runs.put(run_id, startedRun(started));
  if (role === "reviewer") return;
  const change = (await state.changes.get(job_id)) ?? newChange(dispatch_id ? time : await readyTime(state, issue_id));
  state.changes.put(job_id, enterPhase(change, "setup", time));
}

async function report(state: StatisticsState, { run_id, report }: RunReported, time: number): Promise<void> {
  const before = await state.runs.get(run_id);
  if (!before || !report) return;
  const after = withReport(before, report);
  state.runs.put(run_id, after);
  countRun(state, before, -1);
  countRun(state, after, 1);
  if (report.step && !after.end && after.role !== "reviewer")
    await enter(state, after.job_id, phaseOfStep(report.step), time);
}

async function finish(state: StatisticsState, finished: RunFinished, time: number): Promise<void> {
  const running = await state.runs.get(finished.run_id);
  if (!running) return;
  const { job_id } = running;
  const subject = await subjectOf(state, finished.issue_id);
  // A planned issue becomes the epic of its plan only after this run.
  const epic = finished.outcome === "planned" ? finished.issue_id : subject.epic;
  const end = { time, subject: { ...subject, epic }, cause: causeOf(finished, running.step) };
  const run = { ...running, issue_id: finished.issue_id, end };
  state.runs.put(finished.run_id, run);
  countRun(state, run, 1);

  const before = run.role === "reviewer" ? undefined : await state.changes.get(job_id);
  if (!before) return;
  const change = afterRun(before, run, finished, time);
  if (change && finished.outcome === "landed") await land(state, job_id, change, time);
  else state.changes.put(job_id, change);
}

/** A run that has not ended counts nowhere yet. */
function countRun(state: StatisticsState, run: RunFacts, sign: 1 | -1): void {
  if (run.end) state.count(groupsOf(run, run.end.subject, run.end.time), run.end.time, countsOfRun(run), sign);
}

async function land(state: StatisticsState, jobId: string, change: ChangeFacts, time: number): Promise<void> {
  state.count(groupsOf(change, await subjectOf(state, change.issue_id), time), time, countsOfLanding(change, time));
  state.changes.put(jobId, undefined);
}

async function enter(state: StatisticsState, jobId: string, phase: Phase, time: number): Promise<void> {
  const change = await state.changes.get(jobId);
  if (change) state.changes.put(jobId, enterPhase(change, phase, time));
}

/** Returns an issue and its ancestors, the nearest first. */
async function lineage(state: StatisticsState, issueId: string): Promise<(IssueFacts & { id: string })[]> {
  const found: (IssueFacts & { id: string })[] = [];
  for (let id = issueId; id !== "" && found.length <= MAX_ANCESTORS; id = found.at(-1)?.parent ?? "")
    found.push({ ...((await state.issues.get(id)) ?? UNKNOWN_ISSUE), id });
  return found;
}

async function subjectOf(state: StatisticsState, issueId: string): Promise<Subject> {
  const issues = await lineage(state, issueId);
  const [{ type, labels } = UNKNOWN_ISSUE] = issues;
  return { type, labels, epic: issues.find((issue) => issue.type === "epic")?.id ?? "" };
}

/** For an issue that has just been claimed: when it was opened, or when the last thing that held it back ended. */
async function readyTime(state: StatisticsState, issueId: string): Promise<number> {
  const issues = await lineage(state, issueId);
  const blockers = issues.flatMap((issue) => issue.blockers);
  state.issues.expect(blockers);
  let time = Math.max(issues[0]?.status_at ?? 0, ...issues.map(({ freed_at }) => freed_at));
  for (const id of blockers) time = Math.max(time, (await state.issues.get(id))?.status_at ?? 0);
  return time;
}
