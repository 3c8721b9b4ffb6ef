import { invalid, within } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Job } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { JobRow, RunRow } from "../rows/fleet.js";
import type { IssueRow } from "../rows/issue.js";
import { decideFinish, jobStuck } from "./decide-finish.js";
import { decideReservation } from "./reservation.js";

/** A job, with its issue and its newest run if it has them. */
export interface JobRows {
  readonly job: JobRow;
  readonly issue: IssueRow | undefined;
  readonly run: RunRow | undefined;
}

interface Caller {
  readonly account: string;
  readonly isMaintainer: boolean;
}

const MAX_TEXT_LENGTH = 8_000;
const MAX_REASON_LENGTH = 1_000;
const MAX_INSTRUCTIONS = 50;

/** The steps in which a run pushes its change, or has pushed it. */
export const LAST_STEPS = ["land", "post"];

export function decideSteer(rows: JobRows, given: string): EventBody[] {
  const { job } = rows.job;
  const text = readText(job, given);
  const run = rows.run?.outcome === "running" ? rows.run.run : undefined;
  if (!run) throw wrongState(job, "has no running agent");
  if (run.role !== "implementer") throw wrongState(job, "is being reviewed, and a reviewer cannot be steered");
  if (!run.steerable) throw wrongState(job, "runs on a worker that is too old to be steered");
  if (LAST_STEPS.includes(run.step)) throw wrongState(job, "is being pushed, so it is too late to steer it");
  return [{ $case: "run_steered", value: { run_id: run.id, issue_id: job.issue_id, text } }, ...comment(rows, text)];
}

export function decideStop(rows: JobRows, given: string, caller: Caller, now: number): EventBody[] {
  const { issue, run } = rows;
  const { job } = rows.job;
  const reason = within("reason", given.trim(), MAX_REASON_LENGTH);
  if (job.stuck_on === "stopped") return [];
  const summary = `Stopped by ${caller.account}${reason ? `: ${reason}` : "."}`;
  const stopped: EventBody = { $case: "job_stopped", value: { ...namesOf(rows), reason } };
  if (run?.outcome === "running") {
    if (run.run.account !== caller.account && !caller.isMaintainer) {
      const message = `The run ${run.run.id} belongs to ${run.run.account}: ask a maintainer to stop it.`;
      throw new Refusal("permission_denied", message);
    }
    return [stopped, ...decideFinish({ ...rows, run }, { outcome: "stopped", summary, stuck_on: "stopped" }, now)];
  }
  if (issue?.category === "closed") throw wrongState(job, "is closed, so no worker takes it");
  if (issue?.lease) throw wrongState(job, "is claimed, and not by a run", "`muster release --force` ends that claim");
  if (job.in_review) throw wrongState(job, "has no running agent");
  return [stopped, jobStuck(rows, "A person stopped it.", { summary, stuck_on: "stopped" })];
}

/** Returns the commit that a running run has begun to push, or an empty string. */
export function commitInFlight({ run }: JobRows): string {
  return run?.outcome === "running" && LAST_STEPS.includes(run.run.step) ? run.run.commit : "";
}

export function decideAnswer(rows: JobRows, given: string, now: number): EventBody[] {
  const { job } = rows.job;
  const text = readText(job, given);
  // A worker of release 0.1.0 does not say what its job is stuck on.
  const hasAsked = rows.run?.outcome === "needs_person" && (job.stuck_on ?? "question") === "question";
  if (job.state !== "stuck" || !hasAsked) throw wrongState(job, "has no open question");
  const answered: EventBody = { $case: "question_answered", value: { ...namesOf(rows), question: job.problem, text } };
  return [answered, ...comment(rows, text), ...sendBack(rows, now)];
}

export function decideApproval(rows: JobRows, seen: string, now: number): EventBody[] {
  const { job } = rows.job;
  const digest = job.awaits_approval;
  if (job.state !== "stuck" || !digest) throw wrongState(job, "has no change that waits for approval");
  if (seen && seen !== digest)
    throw invalid("digest", "is not that of the change that waits now: look at the change again");
  return [{ $case: "change_approved", value: { ...namesOf(rows), digest } }, ...sendBack(rows, now)];
}

export function decideRework(rows: JobRows, given: string, now: number): EventBody[] {
  const { issue } = rows;
  const { job } = rows.job;
  const text = readText(job, given);
  const requested: EventBody[] = [
    { $case: "rework_requested", value: { ...namesOf(rows), text } },
    ...comment(rows, text),
  ];
  if (job.state === "stuck") return [...requested, ...sendBack(rows, now)];
  if (!job.in_review || job.state !== "idle") throw wrongState(job, "has no change that waits");
  if (!issue) throw wrongState(job, "has no issue", "ask for the changes on its pull request");
  if (issue.lease) throw wrongState(job, "is claimed", "ask whoever holds it");
  const value = { issue_id: issue.id, reason: "", forced: false, status: "open" };
  return [...requested, { $case: "issue_released", value }, ...decideReservation(rows, now)];
}

/** @param stuckOn If it is given, only a job that is stuck on this is sent back. */
export function decideRetry(rows: JobRows, stuckOn: string, now: number): EventBody[] {
  const { state, stuck_on } = rows.job.job;
  if ((state !== "stuck" && state !== "backing_off") || (stuckOn && stuckOn !== stuck_on)) return [];
  // A plain retry is also the way to give a job to another machine, so it reserves only work that was stopped.
  return stuckOn || stuck_on === "stopped" || stuck_on === "budget" ? sendBack(rows, now) : [retried(rows)];
}

function sendBack(rows: JobRows, now: number): EventBody[] {
  return [retried(rows), ...decideReservation(rows, now)];
}

function retried(rows: JobRows): EventBody {
  return { $case: "job_retried", value: namesOf(rows) };
}

function namesOf({ job: { job }, issue }: JobRows): { job_id: string; issue_id: string } {
  return { job_id: job.id, issue_id: issue?.id ?? job.issue_id };
}

/** As a comment, an instruction also reaches the reviewers, later runs, and workers of older releases. */
function comment({ issue }: JobRows, text: string): EventBody[] {
  return issue ? [{ $case: "comment_added", value: { issue_id: issue.id, text } }] : [];
}

function readText(job: Job, given: string): string {
  const text = within("text", given.trim(), MAX_TEXT_LENGTH);
  if (text === "") throw invalid("text", "is empty: say what the agent should do");
  if ((job.instructions?.items.length ?? 0) >= MAX_INSTRUCTIONS)
    throw wrongState(job, `has had ${MAX_INSTRUCTIONS} instructions`, "edit the issue, or comment on it");
  return text;
}

function wrongState(job: Job, problem: string, advice = adviceFor(job)): Refusal {
  const id = job.issue_id || job.id;
  return new Refusal("wrong_job_state", `${id} ${problem}: ${advice}.`, { id, state: job.state });
}

function adviceFor({ state, stuck_on, awaits_approval, in_review }: Job): string {
  if (state === "running") return "`muster runs` shows its run, and `muster stop` ends it";
  if (state === "stuck" && awaits_approval) return "it waits for `muster approve` or `muster rework`";
  if (stuck_on === "question") return "it waits for `muster answer`";
  if (state === "stuck") return "it waits for `muster retry` or `muster rework`";
  if (in_review) return "it waits to be merged, and `muster rework` asks for changes";
  return "a comment on it reaches the next agent";
}
