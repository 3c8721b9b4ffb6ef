import type { IssueSynced } from "../../../../libs/contracts/index.js";
import type { IssueRow } from "../../store/tables.js";
import { categoryAt } from "./origin.js";

/**
 * Sets where a synced issue stands. A source's word for a status means nothing to the tracker, even if it is one of
 * its own, so all follows from the source's category.
 *
 * @param edited The issue with the event's other fields.
 */
export function withOrigin(before: IssueRow, edited: IssueRow, synced: IssueSynced): IssueRow {
  const { origin = before.origin, fields, imported_fields } = synced;
  const live = !imported_fields?.deleted;
  const category = origin && fields?.status !== undefined ? categoryAt(origin) : before.category;
  return { ...edited, origin, live, category, lease: live && category !== "closed" ? before.lease : null };
}
