import type { Comment, Edge } from "../../../../libs/contracts/index.js";
import {
  edgeIdentity,
  FLAGS,
  type IssueRecord,
  type RecordField,
  targetInFile,
} from "../../../../libs/domain/beads/issue-record.js";
import { elementsOf, membersOf, objectOf } from "../../../../libs/domain/beads/json-text.js";
import { edgeOf, parseIssue } from "../../../../libs/domain/beads/parse-line.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import { commentIdentity, emptyRecord, missingFrom, RECORD_FIELDS, sameValue } from "./record.js";

/** An issue as it stands in Muster. */
export interface CurrentIssue extends IssueRecord {
  /** Those of its comments that were written in Muster. */
  readonly ownComments: readonly (Comment & { id: string })[];
}

/** The order in which beads writes fields, for those that a line gains. */
const FIELD_ORDER: readonly RecordField[] = [
  ...new Set<RecordField>([
    "title",
    "description",
    "design",
    "acceptance_criteria",
    "notes",
    "spec_id",
    "status",
    "priority",
    "issue_type",
    ...RECORD_FIELDS,
  ]),
];

/**
 * An issue's line in an export: the line that was imported, with only what has changed since written over it.
 * An issue made in Muster starts from an empty one.
 */
export function writeLine(issue: CurrentIssue, imported: string | undefined): string {
  const base = imported === undefined ? emptyRecord(issue.id) : parseIssue(imported);
  const fields = FIELD_ORDER.filter((field) => !sameValue(field, base.values[field], issue.values[field]));
  const isDeleted = issue.values.status === TOMBSTONE;
  // A tombstone's labels, edges and comments are never read, so they stay as they were.
  const labelsDiffer = !isDeleted && differ(base.labels, issue.labels, String);
  const edgesDiffer = !isDeleted && differ(base.edges, issue.edges, edgeAndGate);
  const comments = isDeleted ? [] : missingFrom<Comment>(issue.ownComments, base.comments, commentIdentity);
  if (imported !== undefined && fields.length + comments.length === 0 && !labelsDiffer && !edgesDiffer) return imported;

  const members = membersOf(imported ?? "{}");
  const set = (key: string, json: string | undefined): void =>
    void (json === undefined ? members.delete(key) : members.set(key, json));
  const setList = (key: string, items: readonly string[]): void =>
    set(key, items.length > 0 ? `[${items.join(",")}]` : undefined);
  if (imported === undefined || !JSON.parse(members.get("id") ?? "null")) set("id", JSON.stringify(issue.id));
  for (const field of fields) {
    const value = issue.values[field];
    if (field === "flags") for (const flag of FLAGS) set(flag, value.split(",").includes(flag) ? "true" : undefined);
    else set(field, value === "" ? undefined : isJsonAlready(field) ? value : JSON.stringify(value));
  }
  if (isDeleted && fields.includes("status")) set("deleted_at", JSON.stringify(issue.values.updated_at));
  if (labelsDiffer)
    setList(
      "labels",
      issue.labels.map((label) => JSON.stringify(label)),
    );
  if (edgesDiffer) {
    const current = new Set(issue.edges.map(edgeAndGate));
    const kept = elementsOf(members.get("dependencies") ?? "[]").filter((item) =>
      current.has(edgeAndGate(edgeOf(JSON.parse(item), issue.id))),
    );
    setList("dependencies", [...kept, ...missingFrom(issue.edges, base.edges, edgeAndGate).map(writeEdge)]);
  }
  if (comments.length > 0) {
    const added = comments.map((comment) => JSON.stringify({ issue_id: issue.id, ...comment }));
    setList("comments", [...elementsOf(members.get("comments") ?? "[]"), ...added]);
  }
  return objectOf(members);
}

export function writeMemoryLine(slug: string, text: string, imported: string): string {
  if (imported === "") return JSON.stringify({ _type: "memory", key: slug, value: text });
  if (String(JSON.parse(imported).value).toWellFormed() === text) return imported;
  return objectOf(membersOf(imported).set("value", JSON.stringify(text)));
}

function edgeAndGate(edge: Edge): string {
  return `${edgeIdentity(edge)}${edge.any_children}`;
}

function differ<Item>(a: readonly Item[], b: readonly Item[], identity: (item: Item) => string): boolean {
  return a.length !== b.length || missingFrom(a, b, identity).length > 0;
}

function isJsonAlready(field: RecordField): boolean {
  return field === "priority" || field === "estimated_minutes" || field === "metadata";
}

function writeEdge(edge: Edge): string {
  const { issue_id, type, created_at, created_by, any_children } = edge;
  const metadata = any_children ? JSON.stringify({ gate: "any-children" }) : undefined;
  return JSON.stringify({
    issue_id,
    depends_on_id: targetInFile(edge),
    type,
    created_at: created_at || undefined,
    created_by: created_by || undefined,
    metadata,
  });
}
