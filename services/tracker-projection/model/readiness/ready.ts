import { NEVER_READY_TYPES } from "../../../../libs/domain/issues/vocabulary.js";
import type { IssueRow } from "../../store/tables.js";
import { LANES } from "../issues/statuses.js";
import { sortableTime } from "../time.js";
import { hears, signalsOf } from "./signals.js";

/** Fills in the columns that follow from an issue's fields and tallies. */
export function derive(issue: IssueRow): IssueRow {
  const { blocked, deferred, hasActiveChild, awaited } = signalsOf(issue);
  const ready =
    issue.live &&
    hasStartableStatus(issue) &&
    !blocked &&
    !deferred &&
    !hears(issue, "deferred_parents") &&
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
    claimable: ready && issue.issue_type !== "epic" && !hasActiveChild,
    impact: Math.min(issue.priority, awaited),
    lane: LANES.indexOf(laneOf(issue, blocked)),
    rank: `${issue.priority}${sortableTime(issue.created_at)}${issue.id}`,
    due_at: issue.live && dueTimes.length > 0 ? Math.min(...dueTimes) : null,
  };
}

/** A deferred issue wakes by itself if it has a time to wake at. */
export function hasStartableStatus({ status, defer_until, category, origin }: IssueRow): boolean {
  if (origin) return category === "open" && origin.category === "todo";
  return status === "open" || (status === "deferred" && defer_until !== "");
}

function laneOf({ category, status }: IssueRow, blocked: boolean): (typeof LANES)[number] {
  if (category === "in_progress") return "Rolling";
  if (category === "closed") return "Past Stand";
  return blocked || status === "blocked" || status === "deferred" ? "Stalled" : "Lined Up";
}
