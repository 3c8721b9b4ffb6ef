import type { Direction } from "../../store/caches/edge-cache.js";
import type { EdgeRow, IssueRow, TallyName } from "../../store/tables.js";
import { isBlocking, isParent, isWait } from "../edges/edge-types.js";

/**
 * The ready rule, stated as signals that issues send along their edges.
 *
 * Each issue counts the signals that reach it, in its tallies. So it can tell its own state without looking at its
 * neighbours, and an event costs as much as the signals that it changes.
 *
 * A signal has a level, and the lower is the stronger: a priority, or 0 for a plain "yes".
 */
export type Level = number;

export const SILENT: Level = 5;

/** All that an issue's neighbours need to know of it. */
export interface Signals {
  /** Live, and neither closed nor pinned. */
  readonly active: boolean;
  readonly closed: boolean;
  /** No issue has this id, or it is deleted. */
  readonly missing: boolean;
  readonly deferred: boolean;
  readonly blocked: boolean;
  readonly hasActiveChild: boolean;
  readonly hasClosedChild: boolean;
  /** Its own, while it is active. */
  readonly priority: Level;
  /** The best priority of the work that waits on it, or on a parent that it is part of. */
  readonly awaited: Level;
  /** The best priority that its blockers hold up: its own, that of what waits on it, or a child's. */
  readonly pressure: Level;
}

export interface Flow {
  /** Which way it runs from the sender. `self` leads from one of an issue's tallies to another. */
  readonly direction: Direction | "self";
  readonly into: TallyName;
  along(edge: EdgeRow): boolean;
  level(sender: Signals): Level;
}

const when = (condition: boolean): Level => (condition ? 0 : SILENT);

const waitsOnTarget = (edge: EdgeRow): boolean => isBlocking(edge) || isWait(edge);

export const FLOWS: readonly Flow[] = [
  { direction: "in", along: isBlocking, into: "blockers", level: (target) => when(target.active) },
  {
    direction: "in",
    along: (edge) => (isBlocking(edge) || isParent(edge)) && edge.expects_target,
    into: "blockers",
    level: (target) => when(target.missing),
  },
  {
    direction: "in",
    along: (edge) => isWait(edge) && !edge.any_children,
    into: "blockers",
    level: (target) => when(target.hasActiveChild),
  },
  {
    direction: "in",
    along: (edge) => isWait(edge) && edge.any_children,
    into: "blockers",
    level: (target) => when(target.hasActiveChild && !target.hasClosedChild),
  },
  { direction: "in", along: isParent, into: "blocked_parents", level: (parent) => when(parent.blocked) },
  { direction: "in", along: isParent, into: "deferred_parents", level: (parent) => when(parent.deferred) },
  { direction: "out", along: isParent, into: "active_children", level: (child) => when(child.active) },
  { direction: "out", along: isParent, into: "closed_children", level: (child) => when(child.closed) },
  // A neighbour's own priority cannot have come around a cycle. Counted apart, it spares most changes any doubt.
  { direction: "out", along: waitsOnTarget, into: "waiter_priorities", level: (waiter) => waiter.priority },
  { direction: "out", along: isParent, into: "child_priorities", level: (child) => child.priority },
  { direction: "out", along: waitsOnTarget, into: "waiters", level: (waiter) => waiter.pressure },
  { direction: "in", along: isParent, into: "waiters", level: (parent) => parent.awaited },
  { direction: "out", along: isParent, into: "pressure", level: (child) => child.pressure },
  { direction: "self", along: () => true, into: "pressure", level: (issue) => issue.awaited },
];

/**
 * The tallies whose signals are passed on, and so can come back around a cycle. Each is listed with the level that an
 * issue has on its own grounds, without that tally.
 */
export const RELAYED_TALLIES: ReadonlyMap<TallyName, (issue: IssueRow) => Level> = new Map([
  ["blocked_parents", (issue: IssueRow) => strongest(issue, "blockers")],
  ["waiters", (issue: IssueRow) => strongest(issue, "waiter_priorities")],
  ["pressure", ownPressure],
]);

function ownPressure(issue: IssueRow): Level {
  return Math.min(issue.priority, strongest(issue, "waiter_priorities"), strongest(issue, "child_priorities"));
}

export function strongest(issue: IssueRow, tally: TallyName): Level {
  const level = issue.tallies[tally]?.findIndex((count) => count > 0) ?? -1;
  return level === -1 ? SILENT : level;
}

export function hears(issue: IssueRow, tally: TallyName): boolean {
  return strongest(issue, tally) !== SILENT;
}

const NO_TALLIES: ReadonlySet<TallyName> = new Set();

/** @param ignored Tallies to leave out of account. */
export function signalsOf(issue: IssueRow, ignored = NO_TALLIES): Signals {
  const { live, category } = issue.far_state ?? issue;
  // A source's word for a status has no meaning here.
  const status = issue.origin ? "" : (issue.far_state ?? issue).status;
  const missing = !live;
  const active = live && category !== "closed" && status !== "pinned";
  const closed = live && category === "closed";
  if (issue.far_state) {
    const { deferred, blocked, has_active_child: hasActiveChild, has_closed_child: hasClosedChild } = issue.far_state;
    return {
      active,
      closed,
      missing,
      deferred,
      blocked,
      hasActiveChild,
      hasClosedChild,
      priority: SILENT,
      awaited: SILENT,
      pressure: SILENT,
    };
  }
  const heard = (tally: TallyName): Level => (ignored.has(tally) ? SILENT : strongest(issue, tally));
  return {
    active,
    closed,
    missing,
    deferred: live && (issue.deferring || (status === "deferred" && issue.defer_until === "")),
    blocked: active && (hears(issue, "blockers") || heard("blocked_parents") !== SILENT),
    hasActiveChild: live && hears(issue, "active_children"),
    hasClosedChild: live && hears(issue, "closed_children"),
    priority: active ? issue.priority : SILENT,
    awaited: active ? Math.min(strongest(issue, "waiter_priorities"), heard("waiters")) : SILENT,
    pressure: active ? Math.min(ownPressure(issue), heard("pressure")) : SILENT,
  };
}

/** Whether an edge keeps its own issue blocked, given the node that it points at. */
export function holdsBack(edge: EdgeRow, target: IssueRow): boolean {
  const signals = signalsOf(target);
  return FLOWS.some(
    ({ into, along, level }) =>
      (into === "blockers" || into === "blocked_parents") && along(edge) && level(signals) !== SILENT,
  );
}
