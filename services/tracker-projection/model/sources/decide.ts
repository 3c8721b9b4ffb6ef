import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { Edge, type IssueFields, type IssueOrigin, IssueSynced } from "../../../../libs/contracts/index.js";
import type { SourcedIssue } from "../../../../libs/contracts/internal.js";
import { describeOverLimit, MAX_EDGES, MAX_LABELS } from "../../../../libs/domain/issues/limits.js";
import { fieldValuesOf, namedFields } from "../issues/fields.js";
import { categoryOfOrigin, isOverridden } from "../issues/origin.js";
import type { IssueRow, TextsRow } from "../rows/issue.js";
import { timeOfMs } from "../time.js";

/** The tracker's current copy of a source's item. `issue.version` is 0 if there is none yet. */
export interface SyncedIssue {
  readonly issue: IssueRow;
  readonly texts: TextsRow;
  readonly edges: readonly Edge[];
}

export type SourceItem = SourcedIssue & { readonly origin: IssueOrigin };

const DEFAULT_PRIORITY = "2";

/** Returns why an item cannot be stored as an issue, or undefined if it can. */
export function problemWith(
  { id, origin, fields = {}, labels, edges }: SourceItem,
  issue: IssueRow,
): string | undefined {
  if (issue.version > 0 && !issue.origin) return "an imported issue has its id: rename the source";
  if (id !== id.trim()) return "its id ends in white space: rename it";
  if (labels.length > MAX_LABELS) return `it has over ${MAX_LABELS.toLocaleString("en")} labels: remove some`;
  if (edges.length > MAX_EDGES) return `it has over ${MAX_EDGES.toLocaleString("en")} edges: remove some`;
  const problem = [
    describeOverLimit("id", id),
    describeOverLimit("status", origin.status),
    ...namedFields(fields).map((name) => describeOverLimit(name, fields[name] ?? "")),
    ...labels.map((label) => describeOverLimit("label", label)),
    ...edges.map(({ depends_on_id }) => describeOverLimit("id", depends_on_id)?.replace("id", "id for a dependency")),
  ].find(Boolean);
  return problem && `its ${problem}: shorten it`;
}

/**
 * Updates an issue to match its item. Fields that the source does not own are kept, and a newer `updated_at` alone
 * appends no event.
 */
export function decideSync(item: SourceItem, { issue, texts, edges }: SyncedIssue, now: number): EventBody[] {
  const origin = originToKeep(item.origin, issue);
  const current = fieldValuesOf(issue, texts);
  const resetsPriority = issue.version === 0 || issue.origin?.has_priority;
  const wanted: IssueFields = {
    ...item.fields,
    priority: item.fields?.priority ?? (resetsPriority ? DEFAULT_PRIORITY : undefined),
  };
  const fields: IssueFields = Object.fromEntries(
    namedFields(wanted).flatMap((name) =>
      issue.version > 0 && wanted[name] === current[name] ? [] : [[name, wanted[name]]],
    ),
  );
  if (takesStatus(origin, issue)) fields.status = origin.status;
  const lists = {
    added_labels: item.labels.filter((label) => !issue.labels.includes(label)),
    removed_labels: issue.labels.filter((label) => !item.labels.includes(label)),
    ...edgeChanges(item, edges),
  };
  const isSame =
    namedFields(fields).length === 0 &&
    Object.values(lists).every((list) => list.length === 0) &&
    namedFields(origin).every((name) => origin[name] === issue.origin?.[name]);
  if (isSame) return [];

  const updated_at = item.updated_at || timeOfMs(now);
  const imported_fields = {
    updated_at,
    ...(issue.version === 0 && { created_at: item.created_at || updated_at }),
    ...(!issue.live && { deleted: false }),
  };
  return [synced({ issue_id: item.id, origin, fields, imported_fields, ...lists })];
}

/** Deletes the issue of an item that is gone. Edges that were added in Muster are kept, in case the item returns. */
export function decideRemoval({ issue, edges }: SyncedIssue, now: number): EventBody[] {
  if (!issue.live || !issue.origin) return [];
  const { id, origin } = issue;
  const imported_fields = { deleted: true, updated_at: timeOfMs(now) };
  return [synced({ issue_id: id, origin, imported_fields, ...edgeChanges({ id, origin, edges: [] }, edges) })];
}

/**
 * Muster writes its claims and closes back to the source. When such a status is synced back, the earlier one is kept.
 */
function originToKeep(item: IssueOrigin, issue: IssueRow): IssueOrigin {
  const { origin } = issue;
  if (!origin || !issue.live || !isOverridden(issue) || item.status_revision !== origin.status_revision) return item;
  return { ...item, status: origin.status, category: origin.category };
}

function takesStatus(origin: IssueOrigin, issue: IssueRow): boolean {
  if (!issue.live) return true;
  if (origin.status === issue.status && categoryOfOrigin(origin) === issue.category) return false;
  // An active claim is not affected by an open status in the source.
  if (issue.lease && categoryOfOrigin(origin) === "open") return false;
  return !isOverridden(issue) || origin.status_revision !== issue.origin?.status_revision;
}

/** An edge that a user also added in Muster has a `created_by`, and is kept when the source removes it. */
function edgeChanges(
  { id, origin, edges }: Pick<SourceItem, "id" | "origin" | "edges">,
  current: readonly Edge[],
): Pick<IssueSynced, "added_edges" | "removed_edges"> {
  const identity = (edge: Pick<Edge, "far_repository_id" | "type" | "depends_on_id">): string =>
    `${edge.far_repository_id} ${edge.type} ${edge.depends_on_id}`;
  const fresh = new Map(edges.map((edge) => [identity(edge), edge]));
  const [added_edges, removed_edges]: [Edge[], Edge[]] = [[], []];
  for (const edge of current) {
    const item = fresh.get(identity(edge));
    fresh.delete(identity(edge));
    const rule = { source: item ? origin.source : "", expects_target: item?.expects_target ?? false };
    if (rule.source === edge.source && rule.expects_target === edge.expects_target) continue;
    removed_edges.push(edge);
    if (item || edge.created_by) added_edges.push({ ...edge, ...rule });
  }
  for (const edge of fresh.values())
    added_edges.push(Edge.fromPartial({ ...edge, issue_id: id, source: origin.source }));
  return { added_edges, removed_edges };
}

function synced(value: Parameters<typeof IssueSynced.fromPartial>[0]): EventBody {
  return { $case: "issue_synced", value: IssueSynced.fromPartial(value) };
}
