import type { Edge, IssueFields, IssueImported, IssueSynced } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { edgeIdentity } from "../../../../libs/domain/beads/issue-record.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import type { HistoryRow, IssueRow } from "../../store/tables.js";
import { missingFrom } from "../beads/record.js";
import { isBlocking, isParent } from "../edges/edge-types.js";
import { fleetDeeds } from "../fleet/history.js";
import { namedFields } from "../issues/fields.js";
import { keyOf } from "../rows/keys.js";
import { sortableTime } from "../time.js";
import type { Fact } from "../tracker-event.js";

/** One thing that happened. What is left out is the event's own. */
type Entry = Pick<HistoryRow, "kind"> &
  Partial<Pick<HistoryRow, "actor" | "agent" | "text" | "created_at" | "issue_key" | "echo">> & {
    /** Completes a sentence that starts with the actor, or is one by itself if it starts with a capital. */
    readonly deed: string;
  };

const BY_MUSTER = { actor: "muster", agent: "" };

/**
 * An event in plain sentences. It names no far end, since whoever reads it later may not be allowed to see that.
 *
 * @param before The issue that it is about, as it stood.
 */
export function historyOf(fact: Fact, before: IssueRow | undefined): HistoryRow[] {
  return entriesOf(fact, before).map(({ deed, ...entry }, part) => {
    const { actor = fact.account, agent = fact.agent, created_at = fact.time } = entry;
    const who = agent ? `${actor} (${agent})` : actor || "Someone";
    return {
      repository_id: fact.repositoryId,
      position: fact.position,
      part,
      issue_key: entry.issue_key ?? fact.issueKey ?? "",
      at: sortableTime(created_at),
      kind: entry.kind,
      event: fact.type,
      event_id: fact.id,
      actor,
      agent,
      summary: /^[A-Z]/.test(deed) ? `${deed}.` : `${who} ${deed}.`,
      text: entry.text ?? "",
      created_at,
      echo: entry.echo ?? false,
    };
  });
}

function entriesOf(fact: Fact, before: IssueRow | undefined): Entry[] {
  const { body } = fact;
  const change = (deed: string, more: Partial<Entry> = {}): Entry[] => [{ kind: "change", deed, ...more }];
  const holder = before?.lease && `${before.lease.account}${before.lease.agent && ` (${before.lease.agent})`}`;
  const byForce = (forced: boolean): string => (forced ? `, by force over the claim of ${holder}` : "");

  switch (body.$case) {
    case "issue_created":
      return change(`${body.value.captured_sentence ? "captured" : "created"} it`, {
        text: body.value.captured_sentence,
      });
    case "issue_updated":
      return change(edits(body.value, before));
    case "issue_closed": {
      const { status, forced, reason } = body.value;
      return change(`closed it${status === "closed" ? "" : ` as ${status}`}${byForce(forced)}`, { text: reason });
    }
    case "issue_reopened":
      return change("reopened it", { text: body.value.reason });
    case "issue_deleted":
      return change(`deleted it${byForce(body.value.forced)}`, { text: body.value.reason });
    case "comment_added":
      return [{ kind: "comment", deed: "commented", text: body.value.text }];
    case "edge_added":
    case "edge_removed":
      return body.value.edge ? links(fact, body.value.edge, body.$case === "edge_added") : [];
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
      return importEntries(fact, body.value, before);
    case "issue_synced":
      return syncEntries(fact, body.value, before);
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
      return fleetDeeds(fact).map((deed) => ({ kind: "change", ...deed }));
  }
}

/** A new issue's own past is told with its own people and times. */
function importEntries(fact: Fact, imported: IssueImported, before: IssueRow | undefined): Entry[] {
  const { fields, imported_fields: past, added_edges, removed_edges, added_comments } = imported;
  const by = (actor = "", created_at = ""): Partial<Entry> => ({ actor, agent: "", created_at });
  const comments = added_comments.map(
    ({ author, text, created_at }): Entry => ({ kind: "comment", deed: "commented", text, ...by(author, created_at) }),
  );
  // beads can date an edge a moment before its issue.
  const born = past?.created_at ?? before?.created_at ?? "";
  const added = added_edges.flatMap((edge) => {
    const time = edge.created_at || fact.time;
    return links(fact, edge, true, by(edge.created_by, sortableTime(time) < sortableTime(born) ? born : time)).slice(
      0,
      1,
    );
  });
  if (before?.version) {
    const removed = removed_edges.flatMap((edge) => links(fact, edge, false).slice(0, 1));
    const changes = fields?.status === TOMBSTONE ? "deleted it" : edits(imported, before);
    return [
      ...added,
      ...removed,
      ...comments,
      ...(changes ? [{ kind: "change", deed: `${changes}, by an import` } as const] : []),
    ];
  }
  if (fields?.status === TOMBSTONE) return [];
  const created: Entry[] = past?.created_at
    ? [{ kind: "change", deed: "created it", ...by(past.created_by, past.created_at) }]
    : [];
  const closed: Entry[] = past?.closed_at
    ? [{ kind: "change", deed: "It was closed", text: past.close_reason ?? "", ...by("", past.closed_at) }]
    : [];
  return [...created, ...added, ...comments, ...closed, { kind: "change", deed: "imported it from a beads file" }];
}

/** The source stands as the actor, since no account did it. */
function syncEntries(fact: Fact, synced: IssueSynced, before: IssueRow | undefined): Entry[] {
  const { origin, imported_fields, added_edges, removed_edges } = synced;
  const by = { actor: origin?.source ?? "", agent: "" };
  const change = (deed: string): Entry[] => (deed ? [{ kind: "change", deed, ...by }] : []);
  if (imported_fields?.deleted) return change(`It is gone from the source ${by.actor}`);
  // An edge that is in both lists has only changed hands.
  const linked = (some: Edge[], others: Edge[], added: boolean): Entry[] =>
    missingFrom(some, others, edgeIdentity).flatMap((edge) => links(fact, edge, added, by).slice(0, 1));
  return [
    ...change(before?.live ? edits(synced, before) : `It came from the source ${by.actor}`),
    ...linked(added_edges, removed_edges, true),
    ...linked(removed_edges, added_edges, false),
  ];
}

function edits(
  {
    fields = {},
    added_labels,
    removed_labels,
  }: { fields: IssueFields | undefined; added_labels: string[]; removed_labels: string[] },
  before: IssueRow | undefined,
): string {
  const deeds = namedFields(fields).map((name) => {
    const [value = "", label] = [fields[name], name.replace("issue_", "").replaceAll("_", " ")];
    if (value === "") return `cleared the ${label}`;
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
    if (labels.length > 5) deeds.push(`${verb} ${labels.length} labels`);
    else if (labels.length > 0)
      deeds.push(`${verb} the label${labels.length > 1 ? "s" : ""} ${labels.map(quote).join(", ")}`);
  }
  return deeds.length > 1 ? `${deeds.slice(0, -1).join(", ")} and ${deeds.at(-1)}` : (deeds[0] ?? "");
}

/** An entry for the issue that depends and then, within the repository, one for its target. */
function links({ repositoryId }: Fact, edge: Edge, added: boolean, more: Partial<Entry> = {}): Entry[] {
  const [from, to] = [edge.issue_id, edge.far_repository_id ? "an issue in another repository" : edge.depends_on_id];
  const verb = added ? "added" : "removed";
  const [own, echoed] = isParent(edge)
    ? [`${verb} the parent ${to}`, `${verb} the child ${from}`]
    : isBlocking(edge)
      ? [`${verb} the dependency on ${to}`, `${verb} the dependent ${from}`]
      : [`${verb} the ${edge.type} link to ${to}`, `${verb} the ${edge.type} link from ${from}`];
  const entries: Entry[] = [{ kind: "link", deed: own, ...more }];
  if (edge.far_repository_id) return entries;
  return [...entries, { kind: "link", deed: echoed, issue_key: keyOf(repositoryId, edge.depends_on_id), echo: true }];
}
