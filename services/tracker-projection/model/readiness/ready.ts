import { shellWord } from "../../../../libs/common/text/shell-quote.js";
import type { TrackerSettings } from "../../../../libs/contracts/index.js";
import { LANES, type Lane, NEVER_READY_TYPES } from "../../../../libs/domain/issues/vocabulary.js";
import type { CommandContext } from "../command-context.js";
import { isBlocking, isParent, isWait } from "../edges/edge-types.js";
import { holderOf } from "../issues/lease.js";
import { sourceCategory } from "../issues/origin.js";
import type { Direction, EdgeRow, Neighbour } from "../rows/edge.js";
import type { IssueRow, TallyName } from "../rows/issue.js";
import { sortableTime } from "../time.js";
import { hasSignal, type Level, NO_SIGNAL, strongest } from "./signals.js";

/**
 * The whole rule for when an issue is blocked, ready and claimable, and the sentences that explain it to a user.
 * `signals.ts` describes the signals and tallies in which the rule is stated.
 */

/** Computes `ready`, and the other columns that follow from an issue's fields and tallies. */
export function withReadiness(issue: IssueRow): IssueRow {
  const { blocked, deferred, hasActiveChild, awaited } = signalsOf(issue);
  // Each condition has a sentence in `reasonsNotReady`.
  const ready =
    issue.live &&
    hasStartableStatus(issue) &&
    !blocked &&
    !deferred &&
    !hasSignal(issue, "deferred_parents") &&
    issue.flags.length === 0 &&
    !NEVER_READY_TYPES.includes(issue.issue_type) &&
    issue.lease === null &&
    (issue.job === null || (issue.job.state === "idle" && !issue.job.in_review));
  const dueTimes = [issue.lease?.expires_at, issue.deferring && issue.defer_until].flatMap((time) =>
    time ? Date.parse(time) : [],
  );
  return {
    ...issue,
    blocked,
    ready,
    // A plan adds children, so it need not wait for those that exist.
    claimable: ready && (issue.deliver === "plan" || (!isMereEpic(issue) && !hasActiveChild)),
    impact: Math.min(issue.priority, awaited),
    lane: LANES.indexOf(laneOf(issue, blocked)),
    rank: `${issue.priority}${sortableTime(issue.created_at)}${issue.id}`,
    due_at: issue.live && dueTimes.length > 0 ? Math.min(...dueTimes) : null,
  };
}

/** Whether an issue only groups its children, and delivers nothing itself. */
function isMereEpic({ issue_type, planned, deliver, origin }: IssueRow): boolean {
  return (issue_type === "epic" || (planned && origin !== null)) && deliver === "";
}

/** Whether an epic is still open, although it has children and all of them are closed. */
export function isFinishedEpic(issue: IssueRow): boolean {
  if (!isMereEpic(issue)) return false;
  const { active, hasActiveChild, hasClosedChild } = signalsOf(issue);
  return active && hasClosedChild && !hasActiveChild;
}

/** The status `deferred` counts as open if it comes with a `defer_until`, so the issue becomes ready at that time. */
function hasStartableStatus({ status, defer_until, category, origin }: IssueRow): boolean {
  if (origin) return category === "open" && sourceCategory(origin) === "todo";
  return status === "open" || (status === "deferred" && defer_until !== "");
}

function laneOf({ category, status }: IssueRow, blocked: boolean): Lane {
  if (category === "in_progress") return "Rolling";
  if (category === "closed") return "Past Stand";
  return blocked || status === "blocked" || status === "deferred" ? "Stalled" : "Lined Up";
}

/** Whether a claim without an id may give this issue to this caller. `bestToClaim` has the same test in SQL. */
export function isClaimableBy(issue: IssueRow, { account, agent, settings, delivers = [""] }: CommandContext): boolean {
  const isAssignedToOther = issue.assignee !== "" && issue.assignee !== account && issue.assignee !== agent;
  return issue.claimable && !isAssignedToOther && delivers.includes(issue.deliver) && !lacksCriteria(issue, settings);
}

/** A goal needs no criteria, because its plan supplies them. */
function lacksCriteria({ has_criteria, deliver }: IssueRow, { require_criteria }: TrackerSettings): boolean {
  return require_criteria && !has_criteria && deliver !== "plan";
}

/** Everything about a node that affects its neighbours. */
interface Signals {
  /** The issue exists, and is neither closed nor pinned. */
  readonly active: boolean;
  readonly closed: boolean;
  /** No issue has this id, or the issue is deleted. */
  readonly missing: boolean;
  readonly deferred: boolean;
  readonly blocked: boolean;
  readonly hasActiveChild: boolean;
  readonly hasClosedChild: boolean;
  /** The issue's own priority, while it is active. */
  readonly priority: Level;
  /** The most urgent priority among the issues that wait for this issue or for one of its ancestors. */
  readonly awaited: Level;
  /**
   * The priority that this issue passes on to its blockers: the most urgent of its own, `awaited` and its children's.
   */
  readonly pressure: Level;
}

const NO_TALLIES: ReadonlySet<TallyName> = new Set();

/** @param ignored Tallies to treat as empty. */
export function signalsOf(issue: IssueRow, ignored = NO_TALLIES): Signals {
  const far = issue.far_state;
  const { live, category } = far ?? issue;
  // A source may use the status names "pinned" and "deferred" with another meaning.
  const status = issue.origin ? "" : (far ?? issue).status;
  const active = live && category !== "closed" && status !== "pinned";
  // Priorities are not passed between repositories.
  const hasPriority = active && !far;
  const level = (tally: TallyName): Level => (ignored.has(tally) ? NO_SIGNAL : strongest(issue, tally));
  return {
    active,
    closed: live && category === "closed",
    missing: !live,
    deferred: far?.deferred ?? (live && (issue.deferring || (status === "deferred" && issue.defer_until === ""))),
    blocked: far?.blocked ?? (active && (hasSignal(issue, "blockers") || level("blocked_parents") !== NO_SIGNAL)),
    hasActiveChild: far?.has_active_child ?? (live && hasSignal(issue, "active_children")),
    hasClosedChild: far?.has_closed_child ?? (live && hasSignal(issue, "closed_children")),
    priority: hasPriority ? issue.priority : NO_SIGNAL,
    awaited: hasPriority ? Math.min(strongest(issue, "waiter_priorities"), level("waiters")) : NO_SIGNAL,
    pressure: hasPriority ? Math.min(directPressure(issue), level("pressure")) : NO_SIGNAL,
  };
}

function directPressure(issue: IssueRow): Level {
  return Math.min(issue.priority, strongest(issue, "waiter_priorities"), strongest(issue, "child_priorities"));
}

/** Says which signal an issue sends along which edges, and which of the receiver's tallies counts it. */
export interface SignalRule {
  /** The direction from the sender to the receiver. With `self`, an issue sends the signal to itself. */
  readonly direction: Direction | "self";
  readonly into: TallyName;
  along(edge: EdgeRow): boolean;
  level(sender: Signals): Level;
}

const when = (condition: boolean): Level => (condition ? 0 : NO_SIGNAL);

const waitsOnTarget = (edge: EdgeRow): boolean => isBlocking(edge) || isWait(edge);
const needsTarget = (edge: EdgeRow): boolean => (isBlocking(edge) || isParent(edge)) && edge.expects_target;
const waitsForAll = (edge: EdgeRow): boolean => isWait(edge) && !edge.any_children;
const waitsForAny = (edge: EdgeRow): boolean => isWait(edge) && edge.any_children;

export const SIGNAL_RULES: readonly SignalRule[] = [
  { direction: "in", along: isBlocking, into: "blockers", level: (target) => when(target.active) },
  { direction: "in", along: needsTarget, into: "blockers", level: (target) => when(target.missing) },
  { direction: "in", along: waitsForAll, into: "blockers", level: (target) => when(target.hasActiveChild) },
  {
    direction: "in",
    along: waitsForAny,
    into: "blockers",
    level: (target) => when(target.hasActiveChild && !target.hasClosedChild),
  },
  { direction: "in", along: isParent, into: "blocked_parents", level: (parent) => when(parent.blocked) },
  { direction: "in", along: isParent, into: "deferred_parents", level: (parent) => when(parent.deferred) },
  { direction: "out", along: isParent, into: "active_children", level: (child) => when(child.active) },
  { direction: "out", along: isParent, into: "closed_children", level: (child) => when(child.closed) },
  // A neighbour's own priority has separate tallies, because it cannot have travelled around a cycle. That lets most
  // changes skip the extra pass that `GraphChange` makes for cycles.
  { direction: "out", along: waitsOnTarget, into: "waiter_priorities", level: (waiter) => waiter.priority },
  { direction: "out", along: isParent, into: "child_priorities", level: (child) => child.priority },
  { direction: "out", along: waitsOnTarget, into: "waiters", level: (waiter) => waiter.pressure },
  { direction: "in", along: isParent, into: "waiters", level: (parent) => parent.awaited },
  { direction: "out", along: isParent, into: "pressure", level: (child) => child.pressure },
  { direction: "self", along: () => true, into: "pressure", level: (issue) => issue.awaited },
];

/**
 * The tallies whose signals an issue forwards to its neighbours, and which can therefore return to it around a cycle.
 * Each comes with a function for the level that the issue would send if that tally were empty.
 */
export const FORWARDED_TALLIES: ReadonlyMap<TallyName, (issue: IssueRow) => Level> = new Map([
  ["blocked_parents", (issue: IssueRow) => strongest(issue, "blockers")],
  ["waiters", (issue: IssueRow) => strongest(issue, "waiter_priorities")],
  ["pressure", directPressure],
]);

/** Whether one of an issue's dependencies blocks it now. */
export function isBlocker({ edge, issue: target }: Neighbour): boolean {
  const signals = signalsOf(target);
  return SIGNAL_RULES.some(
    ({ into, along, level }) =>
      (into === "blockers" || into === "blocked_parents") && along(edge) && level(signals) !== NO_SIGNAL,
  );
}

const MAX_NAMED = 10;

/**
 * Explains why an issue is not ready, with a sentence for each cause.
 *
 * @param nameOf Returns the name of a dependency that the caller is allowed to see.
 */
export function reasonsNotReady(
  issue: IssueRow,
  dependencies: readonly Neighbour[],
  nameOf: (node: IssueRow) => string,
): string[] {
  if (issue.category === "closed") return ["It is closed."];
  const list = (links: readonly Neighbour[]): string => {
    const names = [...new Set(links.map((link) => nameOf(link.issue)))];
    const rest = names.length - MAX_NAMED;
    return names.slice(0, MAX_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
  };
  const blocking = issue.blocked ? dependencies.filter(isBlocker) : [];
  const blockers = list(blocking.filter(({ edge }) => !isParent(edge) && !isWait(edge)));
  const unresolved = list(blocking.filter((link) => signalsOf(link.issue).missing));
  const awaited = list(blocking.filter(({ edge }) => isWait(edge)));
  const blockedParents = list(blocking.filter((link) => isParent(link.edge) && !signalsOf(link.issue).missing));
  const deferredParents = list(dependencies.filter((link) => isParent(link.edge) && signalsOf(link.issue).deferred));

  const reasons = [
    issue.lease && `It is claimed by ${holderOf(issue.lease)}.`,
    !issue.lease && !hasStartableStatus(issue) && statusReason(issue),
    !issue.lease && jobReason(issue),
    issue.deferring && `It is deferred until ${issue.defer_until}.`,
    blockers && `It is blocked by ${blockers}.`,
    unresolved && `Its edge to ${unresolved} is unresolved: no configured source has that item.`,
    awaited && `It waits for the children of ${awaited}.`,
    blockedParents && `Its parent ${blockedParents} is blocked.`,
    deferredParents && `Its parent ${deferredParents} is deferred.`,
    issue.flags.length > 0 && `It is marked ${issue.flags.join(" and ")}.`,
    NEVER_READY_TYPES.includes(issue.issue_type) && `An issue of the type ${issue.issue_type} is never ready.`,
  ];
  return reasons.filter((reason): reason is string => Boolean(reason));
}

function jobReason({ id, job }: IssueRow): string | undefined {
  if (job?.state === "running") return "A worker is running an agent on it.";
  if (job?.state === "backing_off") return `It backs off until ${job.retry_at}, after a run that did not finish it.`;
  if (job?.has_plan) return `Its plan waits for approval, and "muster proposal ${shellWord(id)}" shows it.`;
  if (job?.state === "stuck")
    return `It waits for a person, and "muster retry ${shellWord(id)}" sends it back to the workers.`;
  return job?.in_review ? "Its change waits to be merged." : undefined;
}

function statusReason({ status, origin }: IssueRow): string {
  return origin
    ? `Its status in ${origin.source} is ${status}, which counts as ${origin.category}, and only todo is ready.`
    : `Its status is ${status}, and only open work is ready.`;
}

/** Explains why a claim without an id would skip an issue that is ready. */
export function reasonsNotClaimable(issue: IssueRow, settings: TrackerSettings): string[] {
  const causes = [
    isMereEpic(issue) && "it is an epic",
    signalsOf(issue).hasActiveChild && issue.deliver !== "plan" && "it has open children",
    lacksCriteria(issue, settings) && "it has no acceptance criteria, and require_criteria is on",
  ];
  const reasons = causes.flatMap((cause) => (cause ? `It can only be claimed by its id, because ${cause}.` : []));
  if (isFinishedEpic(issue))
    reasons.push(`All of its children are closed, and "muster close ${shellWord(issue.id)}" closes it.`);
  if (issue.deliver) reasons.push(`It delivers a ${issue.deliver}, so a worker takes it, and a claim needs its id.`);
  if (issue.assignee) reasons.push(`It is assigned to ${issue.assignee}, so others can only claim it by its id.`);
  return reasons;
}
