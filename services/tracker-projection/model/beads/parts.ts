import type { Edge } from "../../../../libs/contracts/index.js";
import { edgeIdentity, type IssueRecord, type RecordField } from "../../../../libs/domain/beads/issue-record.js";
import { RECORD_FIELDS, sameValue } from "./record.js";

/** A part is what merges by itself: a field, one label or one edge. These are the names that parts go by. */

/** These tell how an issue came by its status, so they go whichever way the status goes. */
export const FOLLOW_STATUS: readonly RecordField[] = ["started_at", "closed_at", "close_reason"];

const FIELD_PARTS = RECORD_FIELDS.filter((field) => field !== "updated_at" && !FOLLOW_STATUS.includes(field));

export const labelPart = (label: string): string => `labels ${label}`;
export const edgePart = (edge: Edge): string => `dependencies ${edgeIdentity(edge)}`;

export function isField(part: string): part is RecordField {
  return !part.includes(" ");
}

/** Each part's value. A label or an edge that the record lacks has none. */
export function partsOfRecord({ values, labels, edges }: IssueRecord): Map<string, string> {
  return new Map([
    ...FIELD_PARTS.map((field) => [field, values[field]] as const),
    ...labels.map((label) => [labelPart(label), "there"] as const),
    ...edges.map((edge) => [edgePart(edge), edge.any_children ? "any-children" : "there"] as const),
  ]);
}

export function differingParts(a: ReadonlyMap<string, string>, b: ReadonlyMap<string, string>): Set<string> {
  const differs = (part: string): boolean =>
    isField(part) ? !sameValue(part, a.get(part) ?? "", b.get(part) ?? "") : a.get(part) !== b.get(part);
  return new Set([...a.keys(), ...b.keys()].filter(differs));
}
