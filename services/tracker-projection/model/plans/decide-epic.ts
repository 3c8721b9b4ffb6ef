import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { TrackerSettings } from "../../../../libs/contracts/index.js";
import { isFinishedEpic, signalsOf } from "../readiness/ready.js";
import type { IssueRow } from "../rows/issue.js";

/** The last work that an epic had left: an open child, or a plan or report that the epic itself was to deliver. */
export type LastWork = "child" | "delivery";

/** If a change has just left an epic with no work, returns which work ended. */
export function lastWorkEnded(before: IssueRow, after: IssueRow): LastWork | undefined {
  if (!isFinishedEpic(after)) return undefined;
  if (signalsOf(before).hasActiveChild) return "child";
  return before.deliver ? "delivery" : undefined;
}

/** Closes an epic whose last work has just ended, or offers that to a person. */
export function decideEpicEnd(epic: IssueRow, lastWork: LastWork, { close_epics }: TrackerSettings): EventBody[] {
  if (!isFinishedEpic(epic)) return [];
  const { id: issue_id, title, subscribers } = epic;
  // An epic may need more than its children if somebody has claimed it or just changed what it delivers, or if it
  // waits for other work.
  if (!close_epics || epic.lease || lastWork === "delivery" || epic.blocked)
    return [{ $case: "epic_finished", value: { issue_id, title, subscribers: [...subscribers] } }];
  const reason = "All of its children are closed.";
  return [{ $case: "issue_closed", value: { issue_id, reason, forced: false, status: "closed" } }];
}
