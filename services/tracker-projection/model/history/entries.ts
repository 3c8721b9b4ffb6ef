import type { Edge, IssueImported, IssueSynced, IssueUpdated } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { edgeIdentity } from "../../../../libs/domain/beads/issue-record.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import { describeSource } from "../../../../libs/domain/task-files/formats.js";
import { missingFrom } from "../beads/record.js";
import { isBlocking, isParent } from "../edges/edge-types.js";
import { fleetEntries } from "../fleet/history.js";
import { namedFields } from "../issues/fields.js";
import { planEntries } from "../plans/history.js";
import { BY_MUSTER, type HistoryRow, type NewHistoryEntry } from "../rows/history.js";
import type { IssueRow } from "../rows/issue.js";
import { keyOf } from "../rows/keys.js";
import { sortableTime } from "../time.js";
import type { TrackerEvent } from "../tracker-event.js";

/**
 * Describes an event in sentences. An issue of another repository is never named, since a later reader may not be
 * allowed to see it. A rebuild writes these texts again for old events, so their wording must not change.
 *
 * @param before The event's issue, as it was before the event.
 */
export function historyOf(event: TrackerEvent, before: IssueRow | undefined): HistoryRow[] {
  return entriesOf(event, before).map(({ phrase, ...entry }, part) => {
    const { actor = event.account, agent = event.agent, created_at = event.time } = entry;
    const run_id = entry.actor === undefined ? (event.actorRunId ?? "") : "";
    const who = agent ? `${actor} (${agent}${run_id && `, run ${run_id}`})` : actor || "Someone";
    return {
      repository_id: event.repositoryId,
      position: event.position,
      part,
      issue_key: entry.issue_key ?? event.issueKey ?? "",
      at: sortableTime(created_at),
      kind: entry.kind ?? "change",
      event: event.type,
      event_id: event.id,
      actor,
      agent,
      run_id,
      summary: /^[A-Z]/.test(phrase) ? `${phrase}.` : `${who} ${phrase}.`,
      text: entry.text ?? "",
      created_at,
      echo: entry.echo ?? false,
    };
  });
}

function entriesOf(event: TrackerEvent, before: IssueRow | undefined): NewHistoryEntry[] {
  const { body } = event;
  const change = (phrase: string, more?: Partial<NewHistoryEntry>): NewHistoryEntry[] => [{ phrase, ...more }];
  const holder = before?.lease && `${before.lease.account}${before.lease.agent && ` (${before.lease.agent})`}`;
  const byForce = (forced: boolean): string => (forced ? `, by force over the claim of ${holder}` : "");

  switch (body.$case) {
    case "issue_created": {
      const text = body.value.captured_sentence;
      return change(`${text ? "captured" : "created"} it`, { text, ...(event.account === "" && BY_MUSTER) });
    }
    case "issue_updated":
      return change(describeEdits(body.value, before));
    case "issue_closed": {
      const { status, forced, reason } = body.value;
      return change(`closed it${status === "closed" ? "" : ` as ${status}`}${byForce(forced)}`, { text: reason });
    }
    case "issue_reopened":
      return change("reopened it", { text: body.value.reason });
    case "issue_deleted":
      return change(`deleted it${byForce(body.value.forced)}`, { text: body.value.reason });
    case "comment_added":
      return [{ kind: "comment", phrase: "commented", text: body.value.text }];
    case "comment_edited": {
      const { text, created_at } = body.value;
      return [{ phrase: "edited a comment" }, { kind: "comment", phrase: "commented", text, created_at }];
    }
    case "comment_deleted":
      return change("deleted a comment");
    case "edge_added":
    case "edge_removed":
      return body.value.edge ? edgeEntries(event, body.value.edge, body.$case === "edge_added") : [];
    case "issue_claimed":
      return change(`claimed it${body.value.expires_at && ` until ${body.value.expires_at}`}`);
    case "lease_expired":
      return change(`The lease of ${holder} expired with no heartbeat, so the issue is open again`, BY_MUSTER);
    case "issue_released": {
      const { status, forced, reason } = body.value;
      return change(`released it${status === "open" ? "" : ` as ${status}`}${byForce(forced)}`, { text: reason });
    }
    case "deferral_ended":
      return change("Its deferral ended", BY_MUSTER);
    case "issue_imported":
      return importEntries(event, body.value, before, byForce(body.value.forced));
    case "issue_synced":
      return syncEntries(body.value, before);
    case "memory_recorded":
      return change(`remembered ${quote(body.value.slug)}`);
    case "memory_imported":
      return body.value.text === undefined ? [] : change(`imported the memory ${quote(body.value.slug)}`);
    case "memory_forgotten":
      return change(`forgot ${quote(body.value.slug)}`);
    case "tag_created":
      return change(`tagged position ${body.value.position} as ${quote(body.value.tag)}`);
    case "tracker_settings_changed":
      return change("changed the repository's settings");
    default:
      return [...fleetEntries(event), ...planEntries(body)];
  }
}

/** The history of a newly imported issue uses the authors and times from the file. */
function importEntries(
  event: TrackerEvent,
  imported: IssueImported,
  before: IssueRow | undefined,
  byForce: string,
): NewHistoryEntry[] {
  const { fields, imported_fields: past, added_edges, removed_edges, added_comments } = imported;
  const by = (actor = "", created_at = ""): Partial<NewHistoryEntry> => ({ actor, agent: "", created_at });
  const comments = added_comments.map(
    ({ author, text, created_at }): NewHistoryEntry => ({
      kind: "comment",
      phrase: "commented",
      text,
      ...by(author, created_at),
    }),
  );
  // beads can date an edge slightly before its issue, which would put the edge first in the history.
  const createdAt = past?.created_at ?? before?.created_at ?? "";
  const added = added_edges.map((edge) => {
    const time = edge.created_at || event.time;
    return edgeEntry(edge, true, by(edge.created_by, sortableTime(time) < sortableTime(createdAt) ? createdAt : time));
  });
  if (before?.version) {
    const removed = removed_edges.map((edge) => edgeEntry(edge, false));
    const changes = fields?.status === TOMBSTONE ? "deleted it" : describeEdits(imported, before);
    return [...added, ...removed, ...comments, ...(changes ? [{ phrase: `${changes}, by an import${byForce}` }] : [])];
  }
  if (fields?.status === TOMBSTONE) return [];
  const created = past?.created_at ? [{ phrase: "created it", ...by(past.created_by, past.created_at) }] : [];
  const closed = past?.closed_at
    ? [{ phrase: "It was closed", text: past.close_reason, ...by("", past.closed_at) }]
    : [];
  return [
    ...created,
    ...added,
    ...comments,
    ...closed,
    { phrase: `imported it from ${describeSource(imported.converted_from)}` },
  ];
}

/** The source's name is recorded as the actor, since no account made the change. */
function syncEntries(synced: IssueSynced, before: IssueRow | undefined): NewHistoryEntry[] {
  const { origin, imported_fields, added_edges, removed_edges } = synced;
  const by = { actor: origin?.source ?? "", agent: "" };
  const change = (phrase: string): NewHistoryEntry[] => (phrase ? [{ phrase, ...by }] : []);
  if (imported_fields?.deleted) return change(`It is gone from the source ${by.actor}`);
  // An edge that is both removed and added has only changed its owner, and gets no entry.
  const linked = (some: Edge[], others: Edge[], added: boolean): NewHistoryEntry[] =>
    missingFrom(some, others, edgeIdentity).map((edge) => edgeEntry(edge, added, by));
  return [
    ...change(before?.live ? describeEdits(synced, before) : `It came from the source ${by.actor}`),
    ...linked(added_edges, removed_edges, true),
    ...linked(removed_edges, added_edges, false),
  ];
}

function describeEdits(update: Omit<IssueUpdated, "issue_id">, before: IssueRow | undefined): string {
  const { fields = {}, added_labels, removed_labels } = update;
  const phrases = namedFields(fields).map((name) => {
    const [value = "", label] = [fields[name], name.replace("issue_", "").replaceAll("_", " ")];
    if (name === "deliver") return `set it to deliver a ${value || "change"}`;
    if (value === "") return `cleared the ${label}`;
    if (name === "report") return "wrote the report";
    if (name === "title") return `retitled it to ${quote(value)}`;
    if (name === "assignee") return `assigned it to ${value}`;
    if (name === "defer_until") return `deferred it until ${value}`;
    if (name === "priority") return `changed the priority from P${before?.priority} to P${value}`;
    if (name === "status" || name === "issue_type") return `changed the ${label} from ${before?.[name]} to ${value}`;
    return before && name in before ? `set the ${label} to ${quote(value)}` : `edited the ${label}`;
  });
  for (const [verb, labels] of [
    ["added", added_labels],
    ["removed", removed_labels],
  ] as const) {
    if (labels.length > 5) phrases.push(`${verb} ${labels.length} labels`);
    else if (labels.length > 0)
      phrases.push(`${verb} the label${labels.length > 1 ? "s" : ""} ${labels.map(quote).join(", ")}`);
  }
  return phrases.length > 1 ? `${phrases.slice(0, -1).join(", ")} and ${phrases.at(-1)}` : (phrases[0] ?? "");
}

/** Returns an entry for the dependent issue, and another for the edge's target if that is in the same repository. */
function edgeEntries({ repositoryId }: TrackerEvent, edge: Edge, added: boolean): NewHistoryEntry[] {
  if (edge.far_repository_id) return [edgeEntry(edge, added)];
  const relation = isParent(edge) ? "child" : isBlocking(edge) ? "dependent" : `${edge.type} link from`;
  const phrase = `${added ? "added" : "removed"} the ${relation} ${edge.issue_id}`;
  const issue_key = keyOf(repositoryId, edge.depends_on_id);
  return [edgeEntry(edge, added), { kind: "link", phrase, issue_key, echo: true }];
}

function edgeEntry(edge: Edge, added: boolean, more?: Partial<NewHistoryEntry>): NewHistoryEntry {
  const target = edge.far_repository_id ? "an issue in another repository" : edge.depends_on_id;
  const relation = isParent(edge) ? "parent" : isBlocking(edge) ? "dependency on" : `${edge.type} link to`;
  return { kind: "link", phrase: `${added ? "added" : "removed"} the ${relation} ${target}`, ...more };
}
