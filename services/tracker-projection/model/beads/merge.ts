import type { EventBody } from "../../../../libs/contracts/event-body.js";
import {
  type Comment,
  type ImportConflict,
  ImportedFields,
  IssueFields,
  type IssueImported,
} from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import type { IssueRecord, RecordField } from "../../../../libs/domain/beads/issue-record.js";
import { parseIssue } from "../../../../libs/domain/beads/parse-line.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import type { CommandContext } from "../command-context.js";
import { holderOf, mayForce } from "../issues/lease.js";
import type { IssueRow, LeaseState, RecordRow } from "../rows/issue.js";
import { sortableTime } from "../time.js";
import { edgePart, FOLLOW_STATUS, isField, labelPart } from "./parts.js";
import { commentIdentity, emptyRecord, missingFrom, sameJson, sameValue } from "./record.js";
import { decideParts, isDeleted, type MergeDecision, type Sides } from "./three-way.js";
import { type CurrentIssue, writeLine } from "./write-line.js";

export interface Merge {
  /**
   * `uncounted` is for a line whose changes all conflict, and for the tombstone of an issue that Muster does not have.
   */
  readonly outcome: "created" | "updated" | "unchanged" | "uncounted";
  readonly conflicts: readonly ImportConflict[];
  readonly event?: EventBody;
}

/** Muster's side of the merge: the issue that has a line's id. */
export interface LocalIssue {
  readonly issue: CurrentIssue;
  /** The line that was last imported. Undefined for an issue that was created in Muster. */
  readonly stored: Pick<RecordRow, "record" | "contested_fields"> | undefined;
  readonly ownEdits: IssueRow["own_edits"];
  readonly lease: IssueRow["lease"];
}

/** Who is importing, and whether conflicts are resolved in the file's favour. */
export interface MergeOptions extends Pick<CommandContext, "account" | "isMaintainer"> {
  readonly overwrite: boolean;
  readonly convertedFrom?: string | undefined;
}

type Values = Partial<Record<RecordField, string>>;
type Lists = Pick<
  IssueImported,
  "added_labels" | "removed_labels" | "added_edges" | "removed_edges" | "added_comments"
>;

/** Merges three ways: the line ("theirs"), the line of the last import ("base"), and the issue in Muster ("ours"). */
export function mergeIssue(line: string, local: LocalIssue | undefined, options: MergeOptions): Merge {
  const { overwrite } = options;
  const theirs = parseIssue(line);
  const { id } = theirs;
  const [ours, stored] = [local?.issue ?? emptyRecord(id), local?.stored];
  const base = stored ? parseIssue(stored.record) : ours;
  const isGone = isDeleted(theirs) && (!local || isDeleted(ours));
  const unchanged = isGone ? "uncounted" : "unchanged";
  const matchesExport = (): boolean => local !== undefined && sameJson(line, writeLine(local.issue, stored?.record));

  if (local && !stored) {
    if (matchesExport()) return { outcome: unchanged, conflicts: [] };
    if (!overwrite) return skipLine(id, "made_in_muster", "is the id of an issue that was made in Muster");
  }
  if (stored && !overwrite && sortableTime(theirs.values.updated_at) < sortableTime(base.values.updated_at)) {
    return skipLine(id, "older_record", "is older in this file than in the one imported before");
  }

  const sides: Sides = {
    base,
    ours,
    theirs,
    contestedBefore: stored?.contested_fields ?? [],
    ownEdits: local?.ownEdits ?? {},
  };
  const decision = decideParts(sides, overwrite);
  const [taken, lists] = [
    takenValues(sides, decision, overwrite),
    takenLists(sides, decision, local?.issue.formerComments),
  ];
  // A new status ends the claim, so `overwrite` needs the same rights as a close with `force`.
  const endedLease = taken.status === undefined ? undefined : local?.lease;
  if (endedLease && !(overwrite && mayForce(endedLease, options))) return skipClaimed(id, endedLease, options);
  const conflicts = decision.contested.map((part) => describeConflict(part, sides));
  const applies = Object.keys(taken).length > 0 || Object.values(lists).some((list) => list.length > 0);
  const isSameLine =
    stored && sameJson(stored.record, line) && stored.contested_fields.join() === decision.contested.join();
  if (!applies && isSameLine) return { outcome: conflicts.length > 0 ? "uncounted" : unchanged, conflicts };

  const values = { updated_at: takenUpdateTime(sides), ...taken };
  const deleted = values.status === undefined ? undefined : values.status === TOMBSTONE;
  const fields = {
    fields: IssueFields.fromPartial(values),
    imported_fields: ImportedFields.fromPartial({ deleted, ...values }),
  };
  const value = {
    issue_id: id,
    record: line,
    ...fields,
    ...lists,
    contested_fields: [...decision.contested],
    forced: Boolean(endedLease),
    ...(options.convertedFrom && { converted_from: options.convertedFrom }),
  };
  const event: EventBody = { $case: "issue_imported", value };

  if (isGone) return { outcome: "uncounted", conflicts, event };
  if (!local || (isDeleted(ours) && applies)) return { outcome: "created", conflicts, event };
  if (applies) return { outcome: "updated", conflicts, event };
  return { outcome: conflicts.length > 0 ? "uncounted" : matchesExport() ? "unchanged" : "updated", conflicts, event };
}

function takenValues({ base, ours, theirs }: Sides, { taken }: MergeDecision, overwrite: boolean): Values {
  const differ = (field: RecordField, a: IssueRecord, b: IssueRecord): boolean =>
    !sameValue(field, a.values[field], b.values[field]);
  const isOnlyTheirs = (field: RecordField): boolean =>
    !differ("status", theirs, ours) && differ(field, theirs, base) && (overwrite || !differ(field, ours, base));
  const following = FOLLOW_STATUS.filter(
    (field) => differ(field, theirs, ours) && (taken.has("status") || isOnlyTheirs(field)),
  );
  return Object.fromEntries(
    [...[...taken].filter(isField), ...following].map((field) => [field, theirs.values[field]]),
  );
}

/** Returns the file's `updated_at` if it should be taken. An issue that was edited in Muster keeps the later time. */
function takenUpdateTime({ base, ours, theirs }: Sides): string | undefined {
  const [was, our, their] = [base, ours, theirs].map(({ values }) => sortableTime(values.updated_at));
  const takes = our === was || (their ?? "") > (our ?? "");
  return takes && !sameValue("updated_at", theirs.values.updated_at, ours.values.updated_at)
    ? theirs.values.updated_at
    : undefined;
}

function takenLists({ ours, theirs }: Sides, { taken }: MergeDecision, formerComments: readonly Comment[] = []): Lists {
  const endsDeleted = isDeleted(taken.has("status") ? theirs : ours);
  // A file cannot express an edge to another repository, so an import removes one only when it deletes the issue.
  const kept = new Set(ours.edges.filter(({ far_repository_id }) => far_repository_id && !endsDeleted).map(edgePart));
  const isTaken = (edge: IssueRecord["edges"][number]): boolean =>
    taken.has(edgePart(edge)) && !kept.has(edgePart(edge));
  return {
    added_labels: theirs.labels.filter((label) => taken.has(labelPart(label))),
    removed_labels: ours.labels.filter((label) => taken.has(labelPart(label))),
    added_edges: theirs.edges.filter(isTaken),
    removed_edges: ours.edges.filter(isTaken),
    added_comments: endsDeleted
      ? []
      : missingFrom(theirs.comments, [...ours.comments, ...formerComments], commentIdentity),
  };
}

function skipLine(id: string, reason: string, why: string): Merge {
  const message = `${id} ${why}, so its line was skipped: use --overwrite to take it.`;
  return { outcome: "uncounted", conflicts: [{ id, field: "", reason, message }] };
}

function skipClaimed(id: string, lease: LeaseState, options: MergeOptions): Merge {
  const advice = mayForce(lease, options)
    ? "use --overwrite to end the claim"
    : "import it after the claim, or ask a maintainer";
  const message = `${id} is claimed by ${holderOf(lease)}, and its line changes the status, so the line was skipped: ${advice}.`;
  return { outcome: "uncounted", conflicts: [{ id, field: "", reason: "issue_claimed", message }] };
}

/** The line of an issue that is synced from a source is always skipped, even with `--overwrite`. */
export function ownedBySource(id: string, source: string): Merge {
  const message = `${id} is an item of the source ${source}, so its line was skipped: change it there.`;
  return { outcome: "uncounted", conflicts: [{ id, field: "", reason: "owned_by_source", message }] };
}

function describeConflict(part: string, { ours, theirs }: Sides): ImportConflict {
  const { id } = theirs;
  if (isDeleted(theirs)) return bothChanged(id, part, "the file deletes it, and it was edited in Muster");
  if (isDeleted(ours)) return bothChanged(id, part, "the file changes it, and it was deleted in Muster");
  if (isField(part)) return bothChanged(id, part, describeDifference(part, ours.values[part], theirs.values[part]));
  const edge = [...theirs.edges, ...ours.edges].find((some) => edgePart(some) === part);
  const [field = ""] = part.split(" ", 1);
  const thing = edge ? `its ${edge.type} edge` : `the label ${quote(part.slice(field.length + 1))}`;
  const target = edge && !edge.far_repository_id ? ` to ${edge.depends_on_id}` : "";
  return bothChanged(id, field, `the file and Muster have both changed ${thing}${target}`);
}

export function describeDifference(field: string, ours: string, theirs: string): string {
  return `the file has ${quote(theirs)} for ${field}, which was changed to ${quote(ours)} in Muster`;
}

export function bothChanged(id: string, field: string, what: string): ImportConflict {
  const message = `${id}: ${what}. Muster's version was kept: use --overwrite to take the file's.`;
  return { id, field, reason: "both_changed", message };
}
