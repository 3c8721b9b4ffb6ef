import { namedFields } from "../issues/fields.js";
import type { IssueRow } from "../rows/issue.js";
import type { TrackerEvent } from "../tracker-event.js";
import { edgePart, labelPart } from "./parts.js";

/**
 * Records when each part of an imported issue was last changed in Muster. Comparing values is not enough: an issue that
 * was closed and reopened looks unchanged, so importing a file that was exported in between would close it again.
 */
export function withOwnEdits(before: IssueRow, after: IssueRow, { body, time }: TrackerEvent): IssueRow {
  if (body.$case === "issue_imported") return { ...after, own_edits: {} };
  if (before.own_edits === null) return after;
  const parts: string[] = (["status", "assignee"] as const).filter((field) => before[field] !== after[field]);
  if ("edge" in body.value && body.value.edge) parts.push(edgePart(body.value.edge));
  if (body.$case === "issue_updated") {
    const { fields, added_labels, removed_labels } = body.value;
    parts.push(...namedFields(fields), ...[...added_labels, ...removed_labels].map(labelPart));
  }
  if (parts.length === 0) return after;
  return { ...after, own_edits: { ...before.own_edits, ...Object.fromEntries(parts.map((part) => [part, time])) } };
}
