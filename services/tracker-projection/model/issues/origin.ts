import type { IssueOrigin } from "../../../../libs/contracts/index.js";
import type { Category, IssueRow } from "../../store/tables.js";

/** What a source's category is in the tracker. */
export function categoryAt({ category }: IssueOrigin): Category {
  if (category === "done" || category === "cancelled") return "closed";
  return category === "in-progress" ? "in_progress" : "open";
}

/** Whether a claim or a close in Muster, and not the source, has given the issue its status. */
export function isOverridden({ origin, lease, category }: IssueRow): boolean {
  return origin !== null && (lease !== null || category !== categoryAt(origin));
}

/** An issue that Muster would call open, as after a release, stands as its source has it. */
export function withSourceStatus(issue: IssueRow): IssueRow {
  const { origin, category } = issue;
  return origin && category === "open" ? { ...issue, status: origin.status, category: categoryAt(origin) } : issue;
}
