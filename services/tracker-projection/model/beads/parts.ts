import type { Edge } from "../../../../libs/contracts/index.js";
import { edgeIdentity, type IssueRecord, type RecordField } from "../../../../libs/domain/beads/issue-record.js";
import { RECORD_FIELDS, sameValue } from "./record.js";

/** An import merges each part of an issue separately. A part is one field, one label or one edge, and has a name. */

/** These fields describe the last status change, so they are taken from the file whenever the status is. */
export const FOLLOW_STATUS: readonly RecordField[] = ["started_at", "closed_at", "close_reason"];

const FIELD_PARTS = RECORD_FIELDS.filter((field) => field !== "updated_at" && !FOLLOW_STATUS.includes(field));

export const labelPart = (label: string): string => `labels ${label}`;
export const edgePart = (edge: Edge): string => `dependencies ${edgeIdentity(edge)}`;

export function isField(part: string): part is RecordField {
  return !part.includes(" ");
}

/**
 * Maps the name of each part that a record has to its value. A label or an edge only has a placeholder as its value.
 */
export function partsOfRecord({ values, labels, edges }: IssueRecord): Map<string, string> {
  return new Map([
    ...FIELD_PARTS.map((field) => [field, values[field]] as const),
    ...labels.map((label) => [labelPart(label), "there"] as const),
    ...edges.map((edge) => [edgePart(edge), edge.any_children ? "any-children" : "there"] as const),
  ]);
}

export function differingParts(a: ReadonlyMap<string, string>, b: ReadonlyMap<string, string>): Set<string> {
  if (a === b) return new Set();
  const differs = (part: string): boolean =>
    isField(part) ? !sameValue(part, a.get(part) ?? "", b.get(part) ?? "") : a.get(part) !== b.get(part);
  return new Set([...a.keys(), ...b.keys()].filter(differs));
}
