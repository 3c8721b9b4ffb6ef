import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { CloseIssueRequest, IssueFields, UpdateIssueRequest } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { MAX_LABELS } from "../../../../libs/domain/issues/limits.js";
import type { Acting } from "../../features/issues/commands.js";
import type { IssueRow, TextsRow } from "../../store/tables.js";
import { tooMany, withinLimit } from "../arguments.js";
import { type FieldContext, fieldValuesOf, namedFields, readFields, readLabels } from "./fields.js";
import { type Proof, renewalBy, takeFromHolder } from "./lease.js";
import { categoryOf } from "./statuses.js";

export interface NewIssue {
  readonly id: string;
  readonly fields: IssueFields | undefined;
  readonly labels: readonly string[];
  readonly capturedSentence?: string;
}

export function decideCreate(
  { id, fields, labels, capturedSentence = "" }: NewIssue,
  context: FieldContext,
): EventBody {
  const given: IssueFields = {
    ...fields,
    title: fields?.title ?? "",
    status: fields?.status || "open",
    issue_type: fields?.issue_type || "task",
    priority: fields?.priority || "2",
  };
  const value = {
    issue_id: id,
    fields: readFields(given, context),
    labels: readLabels(labels),
    captured_sentence: capturedSentence,
  };
  if (value.labels.length > MAX_LABELS) throw tooMany("labels", "The issue");
  return { $case: "issue_created", value };
}

export type Update = Omit<UpdateIssueRequest, "owner" | "name" | "request_id" | "id" | "parent">;

export function decideUpdate(issue: IssueRow, texts: TextsRow, update: Update, acting: Acting): EventBody[] {
  const renewal = renewalBy(issue, update, acting.now);
  if (update.version !== undefined && update.version !== issue.version) {
    throw new Refusal(
      "version_conflict",
      `${issue.id} is at version ${issue.version}, not ${update.version}: read it again, and redo the change if it still applies.`,
      { id: issue.id, version: String(issue.version) },
    );
  }
  const notes = update.append_notes
    ? appendLine(update.fields?.notes ?? texts.notes, update.append_notes)
    : update.fields?.notes;
  const { status, ...fields } = readFields({ ...update.fields, notes }, acting, fieldValuesOf(issue, texts));
  const labels = labelChanges(issue, update);

  const edited = namedFields(fields).length + labels.added_labels.length + labels.removed_labels.length > 0;
  const edits: EventBody[] = edited
    ? [{ $case: "issue_updated", value: { issue_id: issue.id, fields, ...labels } }]
    : [];
  const comment = update.comment.trim() ? [commentOn(issue, update.comment)] : [];
  if (status === undefined) return [...edits, ...comment, ...renewal];
  // The status goes first: a claim that ends hands the assignee back, and this update may name a new one.
  return [...decideStatus(issue, status, update, acting), ...edits, ...comment];
}

/** A new status is the same fact, under the same rule for claims, as the command that is made for it. */
function decideStatus(issue: IssueRow, status: string, proof: Proof, acting: Acting): EventBody[] {
  const issue_id = issue.id;
  const forced = takeFromHolder(issue, proof, acting);
  const set: EventBody = {
    $case: "issue_updated",
    value: { issue_id, fields: { status }, added_labels: [], removed_labels: [] },
  };
  const closes = categoryOf(status, acting.settings) === "closed";
  if (issue.category === "closed") {
    const reopen: EventBody = { $case: "issue_reopened", value: { issue_id, reason: "" } };
    return closes ? [set] : status === "open" ? [reopen] : [reopen, set];
  }
  if (closes) return [{ $case: "issue_closed", value: { issue_id, reason: "", forced, status } }];
  return issue.lease ? [{ $case: "issue_released", value: { issue_id, reason: "", forced, status } }] : [set];
}

function labelChanges(issue: IssueRow, update: Update): { added_labels: string[]; removed_labels: string[] } {
  const wanted = new Set(readLabels(update.add_labels));
  const unwanted = new Set(update.remove_labels.flatMap((label) => [label, label.trim()]));
  const added_labels = [...wanted].filter((label) => !issue.labels.includes(label));
  const removed_labels = issue.labels.filter(
    (label) => !wanted.has(label) && (update.replace_labels || unwanted.has(label)),
  );
  if (issue.labels.length + added_labels.length - removed_labels.length > MAX_LABELS) throw tooMany("labels", issue.id);
  return { added_labels, removed_labels };
}

export function decideComment(
  issue: IssueRow,
  { text, lease }: { text: string; lease: string },
  now: number,
): EventBody[] {
  const renewal = renewalBy(issue, { lease, force: false }, now);
  if (text.trim() === "")
    throw new Refusal("invalid_argument", "The comment is blank: write something.", { field: "text" });
  return [commentOn(issue, text), ...renewal];
}

export type Finish = Pick<CloseIssueRequest, "reason" | "lease" | "force" | "append_notes">;

/** Closing a closed issue changes nothing but its notes. */
export function decideClose(issue: IssueRow, texts: TextsRow, finish: Finish, acting: Acting): EventBody[] {
  const forced = takeFromHolder(issue, finish, acting);
  const notes = addToNotes(issue, texts, finish.append_notes);
  if (issue.category === "closed") return notes;
  const reason = withinLimit("reason", finish.reason);
  return [...notes, { $case: "issue_closed", value: { issue_id: issue.id, reason, forced, status: "closed" } }];
}

export function decideReopen(issue: IssueRow, reason: string): EventBody[] {
  if (issue.category !== "closed") return [];
  return [{ $case: "issue_reopened", value: { issue_id: issue.id, reason: withinLimit("reason", reason) } }];
}

export function decideDelete(issue: IssueRow, request: Proof & { reason: string }, acting: Acting): EventBody {
  const forced = takeFromHolder(issue, request, acting);
  return {
    $case: "issue_deleted",
    value: { issue_id: issue.id, reason: withinLimit("reason", request.reason), forced },
  };
}

export function decideSubscription(issue: IssueRow, account: string, subscribed: boolean): EventBody[] {
  if (issue.subscribers.includes(account) === subscribed) return [];
  return [{ $case: subscribed ? "issue_subscribed" : "issue_unsubscribed", value: { issue_id: issue.id, account } }];
}

export function addToNotes(issue: IssueRow, texts: TextsRow, addition: string): EventBody[] {
  if (addition.trim() === "") return [];
  const fields = { notes: withinLimit("notes", appendLine(texts.notes, addition)) };
  return [{ $case: "issue_updated", value: { issue_id: issue.id, fields, added_labels: [], removed_labels: [] } }];
}

export function commentOn(issue: IssueRow, text: string): EventBody {
  return { $case: "comment_added", value: { issue_id: issue.id, text: withinLimit("comment", text) } };
}

function appendLine(text: string, line: string): string {
  return text === "" || text.endsWith("\n") ? text + line : `${text}\n${line}`;
}
