import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { TrackerSettings } from "../../../../libs/contracts/index.js";
import { isFinishedEpic } from "../readiness/ready.js";
import type { IssueRow } from "../rows/issue.js";

/** Closes an epic whose last child has just closed, or offers that to a person. */
export function decideEpicEnd(epic: IssueRow, { close_epics }: TrackerSettings): EventBody[] {
  if (!isFinishedEpic(epic)) return [];
  const { id: issue_id, title, subscribers } = epic;
  // An epic that somebody has claimed, or that waits for other work, may need more than its children.
  if (!close_epics || epic.lease || epic.blocked)
    return [{ $case: "epic_finished", value: { issue_id, title, subscribers: [...subscribers] } }];
  const reason = "All of its children are closed.";
  return [{ $case: "issue_closed", value: { issue_id, reason, forced: false, status: "closed" } }];
}
