import type { Comment, Edge } from "../../../../libs/contracts/index.js";
import {
  edgeIdentity,
  FLAGS,
  type IssueRecord,
  keyInFile,
  type RecordField,
  targetInFile,
} from "../../../../libs/domain/beads/issue-record.js";
import { elementsOf, membersOf, objectOf } from "../../../../libs/domain/beads/json-text.js";
import { edgeOf, hasEmptyTarget, parseIssue } from "../../../../libs/domain/beads/parse-line.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import { commentIdentity, emptyRecord, missingFrom, RECORD_FIELDS, sameValue } from "./record.js";

/** An issue as it is in Muster now. */
export interface CurrentIssue extends IssueRecord {
  /** The comments that were written in Muster, as opposed to imported. */
  readonly ownComments: readonly (Comment & { id: string })[];
  /** The texts that their authors have edited or deleted. A line from an earlier export may still have them. */
  readonly formerComments?: readonly Comment[];
}

/** The order in which beads writes fields. Fields that are added to a line follow it. */
const FIRST_FIELDS = ["title", "description", "design", "acceptance_criteria", "notes", "spec_id", "status"] as const;
const FIELD_ORDER = [...new Set<RecordField>([...FIRST_FIELDS, "priority", "issue_type", ...RECORD_FIELDS])];

/**
 * Returns an issue's line for an export: the imported line, with only the changed fields rewritten. An issue that was
 * created in Muster starts from an empty line.
 */
export function writeLine(issue: CurrentIssue, imported: string | undefined): string {
  const base = imported === undefined ? emptyRecord(issue.id) : parseIssue(imported);
  const fields = FIELD_ORDER.filter((field) => !sameValue(field, base.values[field], issue.values[field]));
  const isDeleted = issue.values.status === TOMBSTONE;
  // An import ignores a deleted issue's labels, edges and comments, so they are left as they were.
  const labelsDiffer = !isDeleted && differ(base.labels, issue.labels, String);
  const edgesDiffer = !isDeleted && differ(base.edges, issue.edges, edgeWithCondition);
  const comments = isDeleted ? [] : missingFrom<Comment>(issue.ownComments, base.comments, commentIdentity);
  const outdated = new Set(
    missingFrom(issue.formerComments ?? [], issue.comments, commentIdentity).map(commentIdentity),
  );
  const commentsDiffer = comments.length > 0 || base.comments.some((comment) => outdated.has(commentIdentity(comment)));
  if (imported !== undefined && fields.length === 0 && !commentsDiffer && !labelsDiffer && !edgesDiffer)
    return imported;

  const members = membersOf(imported ?? "{}");
  const set = (key: string, json: string | undefined): void =>
    void (json === undefined ? members.delete(key) : members.set(key, json));
  const setList = (key: string, items: readonly string[]): void =>
    set(key, items.length > 0 ? `[${items.join(",")}]` : undefined);
  if (imported === undefined || !JSON.parse(members.get("id") ?? "null")) set("id", JSON.stringify(issue.id));
  for (const field of fields) {
    const value = issue.values[field];
    if (field === "flags") for (const flag of FLAGS) set(flag, value.split(",").includes(flag) ? "true" : undefined);
    else set(keyInFile(field), value === "" ? undefined : isJsonAlready(field) ? value : JSON.stringify(value));
  }
  if (isDeleted && fields.includes("status")) set("deleted_at", JSON.stringify(issue.values.updated_at));
  if (labelsDiffer) set("labels", issue.labels.length > 0 ? JSON.stringify(issue.labels) : undefined);
  if (edgesDiffer) {
    const current = new Set(issue.edges.map(edgeWithCondition));
    const kept = elementsOf(members.get("dependencies") ?? "[]").filter((text) => {
      const item: unknown = JSON.parse(text);
      return hasEmptyTarget(item) || current.has(edgeWithCondition(edgeOf(item, issue.id)));
    });
    setList("dependencies", [...kept, ...missingFrom(issue.edges, base.edges, edgeWithCondition).map(writeEdge)]);
  }
  if (commentsDiffer) {
    const isOutdated = (item: string): boolean =>
      parseIssue(`{"id":"any","title":"any","comments":[${item}]}`).comments.some((one) =>
        outdated.has(commentIdentity(one)),
      );
    const kept = elementsOf(members.get("comments") ?? "[]").filter((item) => !isOutdated(item));
    const added = comments.map((comment) => JSON.stringify({ issue_id: issue.id, ...comment }));
    setList("comments", [...kept, ...added]);
  }
  return objectOf(members);
}

export function writeMemoryLine(slug: string, text: string, imported: string): string {
  if (imported === "") return JSON.stringify({ _type: "memory", key: slug, value: text });
  if (String(JSON.parse(imported).value).toWellFormed() === text) return imported;
  return objectOf(membersOf(imported).set("value", JSON.stringify(text)));
}

function edgeWithCondition(edge: Edge): string {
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
