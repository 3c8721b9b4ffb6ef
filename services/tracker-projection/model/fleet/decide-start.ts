import { invalid, oneOf, within } from "../../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Dispatch, DispatchCause, StartRunRequest } from "../../../../libs/contracts/index.js";
import { DELIVERABLES } from "../../../../libs/domain/issues/vocabulary.js";
import { runIdOf } from "../../../../libs/domain/runs/run-id.js";
import { AGENT_ROLES } from "../../../../libs/domain/triage/classify.js";
import { claimOf } from "../claims/decide.js";
import type { CommandContext } from "../command-context.js";
import { type Filter, readFilter } from "../issues/filter.js";
import { expiryOf, hashLease, readTtl } from "../issues/lease.js";
import type { JobRow } from "../rows/fleet.js";
import type { IssueRow } from "../rows/issue.js";
import { type Route, readRoutes } from "./routes.js";

/** A validated `StartRunRequest`. */
export interface StartOptions {
  readonly takesIssues: boolean;
  /** The roles of the dispatches that the worker accepts. */
  readonly roles: string[];
  readonly filter: Filter;
  readonly waitMs: number;
  readonly ttlMs: number;
  readonly backOffMs: number;
  readonly maxAttempts: number;
  readonly runner: string;
  readonly routes: readonly Route[];
  readonly host: string;
  readonly steerable: boolean;
  /** As in `CommandContext`. */
  readonly delivers: readonly string[];
}

/** A job that a run could start on, because of a dispatch or because its issue is ready. */
export interface Candidate {
  readonly job: JobRow;
  readonly issue: IssueRow | undefined;
  readonly dispatch: Dispatch | undefined;
}

const TAKES = ["issue", ...AGENT_ROLES] as const;
const MAX_MARKS = 20;

export function readStartOptions(request: StartRunRequest): StartOptions {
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
    routes: readRoutes(request),
    host: within("host", request.host, 300),
    steerable: request.steerable,
    delivers: (request.delivers.length > 0 ? request.delivers : ["change"])
      .map((kind) => oneOf("delivers", kind, DELIVERABLES))
      .map((kind) => (kind === "change" ? "" : kind)),
  };
}

/** Identifies a dispatch and its number of notifications, so the mark changes when another notification arrives. */
function markOf(dispatchId: string, causes: readonly DispatchCause[]): string {
  return `${dispatchId} ${causes.reduce((sum, { count }) => sum + count, 0)}`;
}

/**
 * Records which notifications a run was given, in one line for each dispatch. A job can have two dispatches at once,
 * for its issue and for its pull request. If only the last were remembered, each would always look new after the other.
 */
export function withDispatchMark(marks: string, dispatchId: string, causes: readonly DispatchCause[]): string {
  const others = marks.split("\n").filter((mark) => mark !== "" && !mark.startsWith(`${dispatchId} `));
  return [...others, markOf(dispatchId, causes)].slice(-MAX_MARKS).join("\n");
}

/** Whether a dispatch can start a run. A new notification restarts a stuck job, since it may be a person's answer. A stop holds. */
export function canStart({ job: row, issue, dispatch }: Candidate): boolean {
  const { id = "", causes = [] } = dispatch ?? {};
  // A dispatch is answered with a change or a reply, which would close an issue that is to deliver something else.
  if (issue?.deliver && issue.category !== "closed") return false;
  const isStopped = row.job.stuck_on === "stopped" || row.job.stuck_on === "budget";
  if (issue?.lease || row.done_dispatch === id || isStopped) return false;
  if (row.job.state === "stuck") return !row.dispatch_mark.split("\n").includes(markOf(id, causes));
  return row.job.state === "idle";
}

export function decideStart(
  candidate: Candidate,
  leaseId: string,
  options: StartOptions,
  context: CommandContext,
): EventBody[] {
  const { issue, dispatch } = candidate;
  const { job } = candidate.job;
  const names = { job_id: job.id, issue_id: issue?.id ?? "" };
  const role = dispatch?.role ?? "implementer";
  const isStuck = job.state === "stuck";
  const events: EventBody[] = isStuck ? [{ $case: "job_retried", value: names }] : [];
  // Only an open issue is claimed. An issue in review must not become ready again if this lease expires.
  if (issue?.category === "open" && role === "implementer")
    events.push(claimOf(issue, { leaseId, ...options }, context));
  const value = {
    ...names,
    run_id: runIdOf(leaseId),
    dispatch_id: dispatch?.id ?? "",
    thread_id: dispatch?.thread?.id ?? "",
    url: dispatch?.thread?.url ?? "",
    causes: dispatch?.causes ?? [],
    title: issue?.title ?? dispatch?.thread?.title ?? "",
    role,
    runner: options.runner,
    host: options.host || undefined,
    steerable: options.steerable || undefined,
    deliver: (!dispatch && issue?.deliver) || undefined,
    attempt: isStuck ? 1 : job.failed_attempts + 1,
    max_attempts: options.maxAttempts,
    back_off_ms: options.backOffMs,
    lease_hash: hashLease(leaseId),
    ttl_ms: options.ttlMs,
    expires_at: expiryOf(options.ttlMs, context.now),
  };
  return [...events, { $case: "run_started", value }];
}
