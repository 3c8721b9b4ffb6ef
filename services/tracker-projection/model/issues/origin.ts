import type { IssueOrigin, IssueSynced } from "../../../../libs/contracts/index.js";
import type { Category } from "../../../../libs/domain/issues/vocabulary.js";
import type { Category as SourceCategory } from "../../../../libs/server/config/source-categories.js";
import type { IssueRow } from "../rows/issue.js";

/** The status category of an item in its source. Sources have more categories than the tracker has. */
export function sourceCategory(origin: IssueOrigin): SourceCategory {
  return origin.category as SourceCategory;
}

/** Maps a source's category to the tracker's. */
export function categoryOfOrigin(origin: IssueOrigin): Category {
  const category = sourceCategory(origin);
  if (category === "done" || category === "cancelled") return "closed";
  return category === "in-progress" ? "in_progress" : "open";
}

/** Whether a synced issue's status comes from a claim or a close in Muster, and not from its source. */
export function isOverridden({ origin, lease, category }: IssueRow): boolean {
  return origin !== null && (lease !== null || category !== categoryOfOrigin(origin));
}

/** When Muster releases or reopens a synced issue, the issue goes back to its source's status. */
export function withSourceStatus(issue: IssueRow): IssueRow {
  const { origin, category } = issue;
  if (!origin || category !== "open") return issue;
  return { ...issue, status: origin.status, category: categoryOfOrigin(origin) };
}

/**
 * Sets a synced issue's origin, category and lease. Only the source's category counts, because a source may use one of
 * Muster's status names with another meaning.
 *
 * @param edited The issue with the event's other fields already applied.
 */
export function withOrigin(before: IssueRow, edited: IssueRow, synced: IssueSynced): IssueRow {
  const { origin = before.origin, fields, imported_fields } = synced;
  const live = !imported_fields?.deleted;
  const category = origin && fields?.status !== undefined ? categoryOfOrigin(origin) : before.category;
  return { ...edited, origin, live, category, lease: live && category !== "closed" ? before.lease : null };
}
