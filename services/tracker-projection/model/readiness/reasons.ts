import { shellWord } from "../../../../libs/common/text/shell-quote.js";
import type { TrackerSettings } from "../../../../libs/contracts/index.js";
import { NEVER_READY_TYPES } from "../../../../libs/domain/issues/vocabulary.js";
import type { IssueRow } from "../../store/tables.js";
import type { Neighbour } from "../../store/tracker-state.js";
import { isParent, isWait } from "../edges/edge-types.js";
import { holderOf } from "../issues/lease.js";
import { hasStartableStatus } from "./ready.js";
import { holdsBack, signalsOf } from "./signals.js";

const MOST_NAMED = 10;

/**
 * Why an issue is not ready, a sentence for each cause.
 *
 * @param dependencies What its edges point at.
 * @param nameOf How the caller knows a node.
 */
export function reasonsNotReady(
  issue: IssueRow,
  dependencies: readonly Neighbour[],
  nameOf: (node: IssueRow) => string,
): string[] {
  if (issue.category === "closed") return ["It is closed."];
  const list = (links: readonly Neighbour[]): string => {
    const names = [...new Set(links.map((link) => nameOf(link.issue)))];
    const rest = names.length - MOST_NAMED;
    return names.slice(0, MOST_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
  };
  const holding = issue.blocked ? dependencies.filter((link) => holdsBack(link.edge, link.issue)) : [];
  const blockers = list(holding.filter(({ edge }) => !isParent(edge) && !isWait(edge)));
  const unresolved = list(holding.filter((link) => signalsOf(link.issue).missing));
  const awaited = list(holding.filter(({ edge }) => isWait(edge)));
  const blockedParents = list(holding.filter((link) => isParent(link.edge) && !signalsOf(link.issue).missing));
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
  if (job?.state === "running") return "A worker has a run on it.";
  if (job?.state === "backing_off") return `It backs off until ${job.retry_at}, after a run that did not finish it.`;
  if (job?.state === "stuck")
    return `It waits for a person, and "muster retry ${shellWord(id)}" sends it back to the workers.`;
  return job?.in_review ? "Its change waits to be merged." : undefined;
}

function statusReason({ status, origin }: IssueRow): string {
  return origin
    ? `Its status in ${origin.source} is ${status}, which counts as ${origin.category}, and only todo is ready.`
    : `Its status is ${status}, and only open work is ready.`;
}

/** Why a claim that names no issue passes over a ready one. */
export function reasonsPassedOver(issue: IssueRow, settings: TrackerSettings): string[] {
  const causes = [
    issue.issue_type === "epic" && "it is an epic",
    signalsOf(issue).hasActiveChild && "it has open children",
    settings.require_criteria && !issue.has_criteria && "it has no acceptance criteria, and require_criteria is on",
  ];
  const reasons = causes.flatMap((cause) => (cause ? `Only a claim that names it gets it, because ${cause}.` : []));
  return issue.assignee
    ? [...reasons, `It is assigned to ${issue.assignee}, so others get it only by naming it.`]
    : reasons;
}
