import type { Edge } from "../../../../libs/contracts/index.js";
import { EdgeRow } from "../../model/rows/edge.js";
import { edgeKeyOf, keyOf, mirrorKeyOf, targetKeyOf } from "../../model/rows/keys.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";
import type { GraphChange } from "./graph-change.js";
import { projectId } from "./ids.js";

/** The edges that an event removes and adds. */
export function edgesOf({ body }: TrackerEvent): { removed: readonly Edge[]; added: readonly Edge[] } {
  if (body.$case === "issue_imported" || body.$case === "issue_synced")
    return { removed: body.value.removed_edges, added: body.value.added_edges };
  const edges = "edge" in body.value && body.value.edge ? [body.value.edge] : [];
  return body.$case === "edge_added" ? { removed: [], added: edges } : { removed: edges, added: [] };
}

export async function projectEdges(state: TrackerState, graph: GraphChange, event: TrackerEvent): Promise<void> {
  const { body, repositoryId, position } = event;
  if (body.$case === "far_end_changed") {
    const key = mirrorKeyOf(repositoryId, keyOf(body.value.far_repository_id, body.value.far_issue_id));
    await state.issues.load([key]);
    graph.update({ ...state.node(key), far_state: body.value.state ?? null });
  }

  const { removed, added } = edgesOf(event);
  if (removed.length + added.length === 0) return;
  const rowFor = (edge: Edge): EdgeRow => {
    const [from_key, to_key] = [state.key(edge.issue_id), targetKeyOf(repositoryId, edge)];
    const { type, any_children, created_at, created_by, source, expects_target } = edge;
    const columns = { from_key, to_key, type, any_children, created_at, created_by, source, expects_target };
    return { ...new EdgeRow(edgeKeyOf(from_key, to_key, type)), ...columns, imported: body.$case === "issue_imported" };
  };
  const [removedRows, addedRows] = [removed.map(rowFor), added.map(rowFor)];
  await state.issues.load([...removedRows, ...addedRows].map(({ to_key }) => to_key));
  await state.edges.load(removedRows.map(({ key }) => key));
  for (const edge of removedRows) graph.removeEdge(edge);
  // An event never adds an edge that exists, unless it also removes that edge, so these keys need no query.
  state.edges.markAbsent(addedRows.map(({ key }) => key));
  for (const edge of addedRows) graph.addEdge(edge);
  // Reserve the targets' ids, so that a new issue does not get an id that a dangling edge points at.
  for (const edge of added)
    if (!edge.far_repository_id && !edge.source) await projectId(state, edge.depends_on_id, position);
}
