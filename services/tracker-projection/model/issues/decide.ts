import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { CloseIssueRequest, IssueFields, UpdateIssueRequest } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { MAX_LABELS } from "../../../../libs/domain/issues/limits.js";
import { invalidField, tooMany, withinLimit } from "../arguments.js";
import type { CommandContext } from "../command-context.js";
import type { IssueRow, TextsRow } from "../rows/issue.js";
import { type FieldContext, fieldValuesOf, namedFields, readFields, readLabels } from "./fields.js";
import { decideLeaseRenewal, type LeaseOptions, requireRightToEndClaim } from "./lease.js";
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

export function decideUpdate(issue: IssueRow, texts: TextsRow, update: Update, context: CommandContext): EventBody[] {
  const renewal = decideLeaseRenewal(issue, update, context.now);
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
  const { status, ...fields } = readFields({ ...update.fields, notes }, context, fieldValuesOf(issue, texts));
  const labels = labelChanges(issue, update);
  if (fields.deliver !== undefined && (issue.job?.state === "running" || issue.job?.has_plan)) {
    const message = `${issue.id} has ${issue.job.has_plan ? "a plan that waits" : "a running agent"}, so what it delivers cannot change: run \`muster stop ${issue.id}\` first.`;
    throw new Refusal("wrong_job_state", message, { id: issue.id, state: issue.job.state });
  }

  const edited = namedFields(fields).length + labels.added_labels.length + labels.removed_labels.length > 0;
  const edits: EventBody[] = edited
    ? [{ $case: "issue_updated", value: { issue_id: issue.id, fields, ...labels } }]
    : [];
  const comment = update.comment.trim() ? [commentOn(issue, update.comment)] : [];
  if (status === undefined) return [...edits, ...comment, ...renewal];
  // The status event is first, because ending a claim resets the assignee, and this update may set a new one.
  return [...decideStatus(issue, status, update, context), ...edits, ...comment];
}

/** Setting a status has the same events and lease checks as the matching close, reopen or release command. */
function decideStatus(issue: IssueRow, status: string, request: LeaseOptions, context: CommandContext): EventBody[] {
  const issue_id = issue.id;
  const forced = requireRightToEndClaim(issue, request, context);
  const set = fieldsUpdated(issue, { status });
  const closes = categoryOf(status, context.settings) === "closed";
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
  const renewal = decideLeaseRenewal(issue, { lease, force: false }, now);
  if (text.trim() === "") throw invalidField("text", "The comment is blank: write something.");
  return [commentOn(issue, text), ...renewal];
}

export type CloseOrRelease = Pick<CloseIssueRequest, "reason" | "lease" | "force" | "append_notes">;

/** Closing a closed issue changes nothing but its notes. */
export function decideClose(
  issue: IssueRow,
  texts: TextsRow,
  request: CloseOrRelease,
  context: CommandContext,
): EventBody[] {
  const forced = requireRightToEndClaim(issue, request, context);
  const notes = addToNotes(issue, texts, request.append_notes);
  if (issue.category === "closed") return notes;
  const reason = withinLimit("reason", request.reason);
  return [...notes, { $case: "issue_closed", value: { issue_id: issue.id, reason, forced, status: "closed" } }];
}

export function decideReopen(issue: IssueRow, reason: string): EventBody[] {
  if (issue.category !== "closed") return [];
  return [{ $case: "issue_reopened", value: { issue_id: issue.id, reason: withinLimit("reason", reason) } }];
}

export function decideDelete(
  issue: IssueRow,
  request: LeaseOptions & { reason: string },
  context: CommandContext,
): EventBody {
  const forced = requireRightToEndClaim(issue, request, context);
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
  return [fieldsUpdated(issue, { notes: withinLimit("notes", appendLine(texts.notes, addition)) })];
}

function fieldsUpdated({ id }: IssueRow, fields: IssueFields): EventBody {
  return { $case: "issue_updated", value: { issue_id: id, fields, added_labels: [], removed_labels: [] } };
}

export function commentOn(issue: IssueRow, text: string): EventBody {
  return { $case: "comment_added", value: { issue_id: issue.id, text: withinLimit("comment", text) } };
}

function appendLine(text: string, line: string): string {
  return text === "" || text.endsWith("\n") ? text + line : `${text}\n${line}`;
}
