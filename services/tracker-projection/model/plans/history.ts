import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { BY_MUSTER, type NewHistoryEntry } from "../rows/history.js";

const issues = (count = 0): string => `${count} ${count === 1 ? "issue" : "issues"}`;

/** The history entries of an event about a plan or an epic. A rebuild writes them again, so their wording is fixed. */
export function planEntries({ $case, value }: EventBody): NewHistoryEntry[] {
  switch ($case) {
    case "plan_edited":
      return [{ phrase: `edited its plan, which now has ${issues(value.plan?.issues.length)}` }];
    case "plan_approved":
      return [{ phrase: `approved its plan of ${issues(value.created_ids.length)}` }];
    case "epic_finished":
      return [{ phrase: "Its last child is closed, so it can be closed too", ...BY_MUSTER }];
    default:
      return [];
  }
}
