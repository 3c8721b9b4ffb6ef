import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { decideLeaseRenewal, expiryOf } from "../issues/lease.js";
import type { JobRow, RunRow } from "../rows/fleet.js";
import type { IssueRow } from "../rows/issue.js";

/** A run, with its job and its issue. */
export interface RunRows {
  readonly run: RunRow;
  readonly job: JobRow;
  /** Undefined if the job has no issue, or the issue has been deleted. */
  readonly issue: IssueRow | undefined;
}

export function holdsIssue({ run, issue }: RunRows): boolean {
  return issue?.lease?.hash === run.lease_hash;
}

export function isDue({ due_at }: RunRow, now: number): boolean {
  return due_at !== null && due_at <= now;
}

/** Renews a run's lease, or throws `lease_lost` if the run has ended. */
export function decideRenewal(rows: RunRows, lease: string, now: number): EventBody[] {
  const { run, issue } = rows;
  if (run.outcome !== "running" || isDue(run, now)) throw runLost(run.run.id);
  if (issue && holdsIssue(rows)) return decideLeaseRenewal(issue, { lease, force: false }, now);
  return [{ $case: "run_renewed", value: { run_id: run.run.id, expires_at: expiryOf(run.ttl_ms, now) } }];
}

/** Like `decideExtension`, for a run that has not claimed an issue. */
export function decideRunExtension({ run }: RunRow, delayMs: number): EventBody {
  return { $case: "run_renewed", value: { run_id: run.id, expires_at: expiryOf(delayMs, Date.parse(run.expires_at)) } };
}

export function runLost(id: string): Refusal {
  const message = `This lease${id && ` of the run ${id}`} has ended, and someone else may have the work: stop, and land nothing.`;
  return new Refusal("lease_lost", message, { id });
}
