import { invalid, oneOf, within } from "../../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Dispatch, DispatchCause, StartRunRequest } from "../../../../libs/contracts/index.js";
import { AGENT_ROLES } from "../../../../libs/domain/triage/classify.js";
import type { Acting } from "../../features/issues/commands.js";
import { type Filter, readFilter } from "../../features/reading/filter.js";
import type { IssueRow, JobRow } from "../../store/tables.js";
import { claimOf } from "../claims/decide.js";
import { expiryOf, hashLease, readTtl } from "../issues/lease.js";
import { runIdOf } from "./run-lease.js";

/** A worker's request, checked. */
export interface Terms {
  readonly takesIssues: boolean;
  /** Of the dispatches that it takes. */
  readonly roles: string[];
  readonly filter: Filter;
  readonly waitMs: number;
  readonly ttlMs: number;
  readonly backOffMs: number;
  readonly maxAttempts: number;
  readonly runner: string;
}

/** Work that a run could start on: a dispatch, or else a ready issue. */
export interface Offer {
  readonly job: JobRow;
  readonly issue: IssueRow | undefined;
  readonly dispatch: Dispatch | undefined;
}

const TAKES = ["issue", ...AGENT_ROLES] as const;
const MOST_MARKS = 20;

export function readTerms(request: StartRunRequest): Terms {
  const takes = request.takes.length > 0 ? request.takes.map((kind) => oneOf("takes", kind, TAKES)) : TAKES;
  const ttlMs = readTtl(request.ttl) ?? 60_000;
  if (ttlMs === 0) throw invalid("ttl", "is 0, and a worker that died would keep its work: give a second or more");
  if (request.max_attempts < 0) throw invalid("max_attempts", `is ${request.max_attempts}: give 1 or more`);
  return {
    takesIssues: takes.includes("issue"),
    roles: takes.filter((kind) => kind !== "issue"),
    filter: readFilter(request.filter),
    waitMs: durationArgument("wait", request.wait) ?? 0,
    ttlMs,
    backOffMs: durationArgument("back_off", request.back_off) ?? 10_000,
    maxAttempts: request.max_attempts || 3,
    runner: within("runner", request.runner, 200),
  };
}

/** Differs for another dispatch, and whenever something more has arrived for this one. */
function markOf(dispatchId: string, causes: readonly DispatchCause[]): string {
  return `${dispatchId} ${causes.reduce((sum, { count }) => sum + count, 0)}`;
}

/**
 * Adds to what a job's runs have been given, a line for each dispatch. An issue and its pull request can each have one
 * waiting, and with only the last in mind the two would take turns at being news for ever.
 */
export function withMark(marks: string, dispatchId: string, causes: readonly DispatchCause[]): string {
  const others = marks.split("\n").filter((mark) => mark !== "" && !mark.startsWith(`${dispatchId} `));
  return [...others, markOf(dispatchId, causes)].slice(-MOST_MARKS).join("\n");
}

/** A job that is stuck starts again when its thread has news, since that is a person's answer. */
export function canStart({ job: row, issue, dispatch }: Offer): boolean {
  const { id = "", causes = [] } = dispatch ?? {};
  if (issue?.lease || row.done_dispatch === id) return false;
  if (row.job.state === "stuck") return !row.dispatch_mark.split("\n").includes(markOf(id, causes));
  return row.job.state === "idle";
}

export function decideStart(offer: Offer, leaseId: string, terms: Terms, acting: Acting): EventBody[] {
  const { issue, dispatch } = offer;
  const { job } = offer.job;
  const names = { job_id: job.id, issue_id: issue?.id ?? "" };
  const role = dispatch?.role ?? "implementer";
  const isStuck = job.state === "stuck";
  const events: EventBody[] = isStuck ? [{ $case: "job_retried", value: names }] : [];
  // Only an open issue is claimed: one that waits for its pull request must not turn ready if this lease runs out.
  if (issue?.category === "open" && role === "implementer") events.push(claimOf(issue, { leaseId, ...terms }, acting));
  const value = {
    ...names,
    run_id: runIdOf(leaseId),
    dispatch_id: dispatch?.id ?? "",
    thread_id: dispatch?.thread?.id ?? "",
    url: dispatch?.thread?.url ?? "",
    causes: dispatch?.causes ?? [],
    title: issue?.title ?? dispatch?.thread?.title ?? "",
    role,
    runner: terms.runner,
    attempt: isStuck ? 1 : job.failed_attempts + 1,
    max_attempts: terms.maxAttempts,
    back_off_ms: terms.backOffMs,
    lease_hash: hashLease(leaseId),
    ttl_ms: terms.ttlMs,
    expires_at: expiryOf(terms.ttlMs, acting.now),
  };
  return [...events, { $case: "run_started", value }];
}
