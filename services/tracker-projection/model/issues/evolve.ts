import type {
  ImportedFields,
  IssueFields,
  IssueImported,
  IssueSynced,
  TrackerSettings,
} from "../../../../libs/contracts/index.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import type { IssueRow, TextsRow } from "../rows/issue.js";
import type { TrackerEvent } from "../tracker-event.js";
import { namedFields } from "./fields.js";
import { storedMatchKey } from "./match-key.js";
import { withOrigin, withSourceStatus } from "./origin.js";
import { categoryOf } from "./statuses.js";

/** Applies an event to the issue that it is about. `GraphChange` then updates the issue's neighbours. */
export function evolveIssue(issue: IssueRow, event: TrackerEvent, settings: TrackerSettings): IssueRow {
  const { body, time, account, agent } = event;
  const edit = (fields: IssueFields | undefined, from = issue): IssueRow => {
    const changed = withFields(from, fields ?? {}, event, settings);
    const edited = fields?.status === undefined ? changed : withSourceStatus(changed);
    const subscribed = fields?.assignee ? subscribe(edited, fields.assignee) : edited;
    return { ...withStatusTimes(from, subscribed, time), updated_at: time, version: from.version + 1 };
  };

  switch (body.$case) {
    case "issue_created": {
      const { fields, labels, captured_sentence } = body.value;
      const created = edit(fields, subscribe({ ...issue, labels, created_by: account }, account));
      return captured_sentence
        ? { ...created, match_key: storedMatchKey(event.repositoryId, captured_sentence) }
        : created;
    }
    case "issue_updated":
      return withLabels(edit(body.value.fields), body.value);
    case "issue_closed":
      return { ...edit({ status: body.value.status }), lease: null };
    case "issue_reopened":
      return edit({ status: "open" });
    case "issue_deleted":
      return { ...edit({ status: TOMBSTONE }), lease: null };
    case "issue_claimed": {
      const { lease_hash: hash, assignee, ttl_ms, expires_at } = body.value;
      const lease = { hash, account, agent, ttl_ms, expires_at, assignee, previous_assignee: issue.assignee };
      return { ...edit({ status: "in_progress", assignee }), lease };
    }
    case "lease_renewed": {
      const { ttl_ms, expires_at } = body.value;
      return { ...issue, lease: issue.lease && { ...issue.lease, ttl_ms, expires_at } };
    }
    case "lease_expired":
      return edit({ status: "open" }, withoutClaim(issue));
    case "issue_released": {
      const { status } = body.value;
      return edit(
        { status },
        categoryOf(status, settings) === "open" ? withoutClaim(issue) : { ...issue, lease: null },
      );
    }
    case "plan_approved":
      return { ...issue, planned: true };
    case "deferral_ended":
      return { ...issue, deferring: false };
    case "comment_added":
      return subscribe(issue, account);
    case "issue_subscribed":
      return subscribe(issue, body.value.account);
    case "issue_unsubscribed":
      return { ...issue, subscribers: issue.subscribers.filter((name) => name !== body.value.account) };
    case "issue_imported":
      return withImport(issue, body.value, event, settings);
    case "issue_synced": {
      const edited = { ...withImport(issue, body.value, event, settings), version: issue.version + 1 };
      return withStatusTimes(issue, withOrigin(issue, edited, body.value), edited.updated_at);
    }
    default:
      return issue;
  }
}

/** Returns the long texts that an event sets, or undefined if it sets none, so that their row need not be loaded. */
export function textChanges({ body }: TrackerEvent, before: IssueRow, after: IssueRow): Partial<TextsRow> | undefined {
  const fields = "fields" in body.value ? body.value.fields : undefined;
  const { description, design, acceptance_criteria, notes, metadata, report } = fields ?? {};
  let close_reason: string | undefined;
  if (body.$case === "issue_imported") close_reason = body.value.imported_fields?.close_reason;
  else if (body.$case === "issue_closed") close_reason = body.value.reason;
  else if (before.category === "closed" && after.category !== "closed") close_reason = "";
  const changes = withoutUndefined({ description, design, acceptance_criteria, notes, metadata, report, close_reason });
  return Object.keys(changes).length > 0 ? changes : undefined;
}

function withFields(issue: IssueRow, fields: IssueFields, event: TrackerEvent, settings: TrackerSettings): IssueRow {
  const { title, status, issue_type, priority, assignee, owner, estimated_minutes, external_ref, spec_id } = fields;
  const { defer_until, acceptance_criteria, deliver } = fields;
  return {
    ...issue,
    ...withoutUndefined({ issue_type, assignee, owner, estimated_minutes, external_ref, spec_id, deliver }),
    ...(title !== undefined && { title, match_key: storedMatchKey(event.repositoryId, title) }),
    ...(status !== undefined && { status, category: categoryOf(status, settings), live: status !== TOMBSTONE }),
    ...(priority !== undefined && { priority: Number(priority) }),
    ...(defer_until !== undefined && { defer_until, deferring: Date.parse(defer_until) > Date.parse(event.time) }),
    ...(acceptance_criteria !== undefined && { has_criteria: acceptance_criteria.trim() !== "" }),
  };
}

function withStatusTimes(before: IssueRow, after: IssueRow, time: string): IssueRow {
  if (after.category === before.category) return after;
  const started_at = after.category === "in_progress" ? after.started_at || time : after.started_at;
  return { ...after, started_at, closed_at: after.category === "closed" ? time : "" };
}

function withLabels(issue: IssueRow, change: { added_labels: string[]; removed_labels: string[] }): IssueRow {
  const kept = issue.labels.filter((label) => !change.removed_labels.includes(label));
  return { ...issue, labels: [...kept, ...change.added_labels] };
}

/** An import brings its own timestamps. If it sets the status, it also ends any lease. */
function withImport(
  issue: IssueRow,
  imported: IssueImported | IssueSynced,
  event: TrackerEvent,
  settings: TrackerSettings,
): IssueRow {
  const { fields = {}, imported_fields = {} as ImportedFields, added_labels, removed_labels } = imported;
  const { created_by, created_at, started_at, updated_at, closed_at, flags } = imported_fields;
  const isEdited =
    namedFields(fields).length + namedFields(imported_fields).length + added_labels.length + removed_labels.length > 0;
  return {
    ...withLabels(withFields(issue, fields, event, settings), imported),
    ...withoutUndefined({ created_by, created_at, started_at, updated_at, closed_at }),
    ...(flags !== undefined && { flags: flags === "" ? [] : flags.split(",") }),
    ...(fields.status !== undefined && { lease: null }),
    version: issue.version + Number(isEdited),
  };
}

/** Ends a claim and restores the previous assignee, unless someone changed the assignee during the claim. */
function withoutClaim(issue: IssueRow): IssueRow {
  const { lease, assignee } = issue;
  if (!lease) return { ...issue, assignee: "" };
  return { ...issue, lease: null, assignee: assignee === lease.assignee ? lease.previous_assignee : assignee };
}

function subscribe(issue: IssueRow, account: string): IssueRow {
  return issue.subscribers.includes(account) ? issue : { ...issue, subscribers: [...issue.subscribers, account] };
}

function withoutUndefined<Values extends object>(
  values: Values,
): { [Name in keyof Values]?: NonNullable<Values[Name]> } {
  const defined: Partial<Values> = {};
  for (const name in values) if (values[name] !== undefined) defined[name] = values[name];
  return defined as object;
}
