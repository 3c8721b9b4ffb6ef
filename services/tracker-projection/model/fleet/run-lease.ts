import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { IssueRow, JobRow, RunRow } from "../../store/tables.js";
import { expiryOf, hashLease, renewalBy } from "../issues/lease.js";

/** A run, and what it works on. */
export interface Work {
  readonly run: RunRow;
  readonly job: JobRow;
  /** Undefined if the job has none, or that has been deleted. */
  readonly issue: IssueRow | undefined;
}

/** A run is named for its lease, so that the lease alone finds it. */
export function runIdOf(leaseId: string): string {
  return `r-${Buffer.from(hashLease(leaseId), "base64url").toString("hex").slice(0, 16)}`;
}

export function holdsIssue({ run, issue }: Work): boolean {
  return issue?.lease?.hash === run.lease_hash;
}

export function isDue({ due_at }: RunRow, now: number): boolean {
  return due_at !== null && due_at <= now;
}

/** Refuses a run that has ended. */
export function decideRenewal(work: Work, lease: string, now: number): EventBody[] {
  const { run, issue } = work;
  if (run.outcome !== "running" || isDue(run, now)) throw runLost(run.run.id);
  if (issue && holdsIssue(work)) return renewalBy(issue, { lease, force: false }, now);
  return [{ $case: "run_renewed", value: { run_id: run.run.id, expires_at: expiryOf(run.ttl_ms, now) } }];
}

/** For a run that holds no issue, what `decideExtension` is for a claim. */
export function decideRunExtension({ run }: RunRow, heldMs: number): EventBody {
  return { $case: "run_renewed", value: { run_id: run.id, expires_at: expiryOf(heldMs, Date.parse(run.expires_at)) } };
}

export function runLost(id: string): Refusal {
  const message = `This lease${id && ` of the run ${id}`} has ended, and someone else may have the work: stop, and land nothing.`;
  return new Refusal("lease_lost", message, { id });
}
