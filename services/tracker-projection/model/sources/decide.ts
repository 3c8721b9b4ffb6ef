import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { Edge, type IssueFields, type IssueOrigin, IssueSynced } from "../../../../libs/contracts/index.js";
import type { SourcedIssue } from "../../../../libs/contracts/internal.js";
import { describeOverLimit, MAX_EDGES, MAX_LABELS } from "../../../../libs/domain/issues/limits.js";
import type { IssueRow, TextsRow } from "../../store/tables.js";
import { fieldValuesOf, namedFields } from "../issues/fields.js";
import { categoryAt, isOverridden } from "../issues/origin.js";
import { timeOfMs } from "../time.js";

/** What the tracker has under an item's id. */
export interface Held {
  readonly issue: IssueRow;
  readonly texts: TextsRow;
  readonly edges: readonly Edge[];
}

export type Stated = SourcedIssue & { readonly origin: IssueOrigin };

const USUAL_PRIORITY = "2";

/** Why an item cannot be an issue, if it cannot. */
export function faultOf({ id, origin, fields = {}, labels, edges }: Stated, issue: IssueRow): string | undefined {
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

/** Makes an issue say what its item says. What is Muster's stays, and a new `updated_at` alone is no change. */
export function decideSync(stated: Stated, { issue, texts, edges }: Held, now: number): EventBody[] {
  const origin = originToKeep(stated.origin, issue);
  const current = fieldValuesOf(issue, texts);
  const losesPriority = issue.version === 0 || issue.origin?.has_priority;
  const wanted: IssueFields = {
    ...stated.fields,
    priority: stated.fields?.priority ?? (losesPriority ? USUAL_PRIORITY : undefined),
  };
  const fields: IssueFields = Object.fromEntries(
    namedFields(wanted).flatMap((name) =>
      issue.version > 0 && wanted[name] === current[name] ? [] : [[name, wanted[name]]],
    ),
  );
  if (takesStatus(origin, issue)) fields.status = origin.status;
  const lists = {
    added_labels: stated.labels.filter((label) => !issue.labels.includes(label)),
    removed_labels: issue.labels.filter((label) => !stated.labels.includes(label)),
    ...edgeChanges(stated, edges),
  };
  const isSame =
    namedFields(fields).length === 0 &&
    Object.values(lists).every((list) => list.length === 0) &&
    namedFields(origin).every((name) => origin[name] === issue.origin?.[name]);
  if (isSame) return [];

  const updated_at = stated.updated_at || timeOfMs(now);
  const imported_fields = {
    updated_at,
    ...(issue.version === 0 && { created_at: stated.created_at || updated_at }),
    ...(!issue.live && { deleted: false }),
  };
  return [synced({ issue_id: stated.id, origin, fields, imported_fields, ...lists })];
}

/** The edges that were added in Muster stay, for the day that the item comes back. */
export function decideRemoval({ issue, edges }: Held, now: number): EventBody[] {
  if (!issue.live || !issue.origin) return [];
  const { id, origin } = issue;
  const imported_fields = { deleted: true, updated_at: timeOfMs(now) };
  return [synced({ issue_id: id, origin, imported_fields, ...edgeChanges({ id, origin, edges: [] }, edges) })];
}

/** A status that only echoes Muster's own claim or close is left unrecorded. */
function originToKeep(stated: IssueOrigin, issue: IssueRow): IssueOrigin {
  const { origin } = issue;
  if (!origin || !issue.live || !isOverridden(issue) || stated.status_revision !== origin.status_revision)
    return stated;
  return { ...stated, status: origin.status, category: origin.category };
}

function takesStatus(origin: IssueOrigin, issue: IssueRow): boolean {
  if (!issue.live) return true;
  if (origin.status === issue.status && categoryAt(origin) === issue.category) return false;
  // A claim outlasts every status but one that ends the work.
  if (issue.lease && categoryAt(origin) === "open") return false;
  return !isOverridden(issue) || origin.status_revision !== issue.origin?.status_revision;
}

/** An edge that someone also added in Muster has its `created_by`, and is still there when the source drops it. */
function edgeChanges(
  { id, origin, edges }: Pick<Stated, "id" | "origin" | "edges">,
  held: readonly Edge[],
): Pick<IssueSynced, "added_edges" | "removed_edges"> {
  const identity = (edge: Pick<Edge, "far_repository_id" | "type" | "depends_on_id">): string =>
    `${edge.far_repository_id} ${edge.type} ${edge.depends_on_id}`;
  const fresh = new Map(edges.map((edge) => [identity(edge), edge]));
  const [added_edges, removed_edges]: [Edge[], Edge[]] = [[], []];
  for (const edge of held) {
    const stated = fresh.get(identity(edge));
    fresh.delete(identity(edge));
    const rule = { source: stated ? origin.source : "", expects_target: stated?.expects_target ?? false };
    if (rule.source === edge.source && rule.expects_target === edge.expects_target) continue;
    removed_edges.push(edge);
    if (stated || edge.created_by) added_edges.push({ ...edge, ...rule });
  }
  for (const edge of fresh.values())
    added_edges.push(Edge.fromPartial({ ...edge, issue_id: id, source: origin.source }));
  return { added_edges, removed_edges };
}

function synced(value: Parameters<typeof IssueSynced.fromPartial>[0]): EventBody {
  return { $case: "issue_synced", value: IssueSynced.fromPartial(value) };
}
