import type { Edge } from "../../../../libs/contracts/index.js";
import { edgeKeyOf, keyOf, mirrorKeyOf, targetKeyOf } from "../../model/rows/keys.js";
import type { Fact } from "../../model/tracker-event.js";
import { rowOf } from "../blank-rows.js";
import type { EdgeRow } from "../tables.js";
import type { TrackerState } from "../tracker-state.js";
import type { GraphChange } from "./graph-change.js";
import { projectId } from "./ids.js";

/** The edges that an event removes and adds. */
export function edgesOf({ body }: Fact): { removed: readonly Edge[]; added: readonly Edge[] } {
  if (body.$case === "issue_imported" || body.$case === "issue_synced")
    return { removed: body.value.removed_edges, added: body.value.added_edges };
  const edges = "edge" in body.value && body.value.edge ? [body.value.edge] : [];
  return body.$case === "edge_added" ? { removed: [], added: edges } : { removed: edges, added: [] };
}

export async function projectEdges(state: TrackerState, graph: GraphChange, fact: Fact): Promise<void> {
  const { body, repositoryId, position } = fact;
  if (body.$case === "far_end_changed") {
    const key = mirrorKeyOf(repositoryId, keyOf(body.value.far_repository_id, body.value.far_issue_id));
    await state.issues.load([key]);
    graph.update({ ...state.node(key), far_state: body.value.state ?? null });
  }

  const { removed, added } = edgesOf(fact);
  if (removed.length + added.length === 0) return;
  const rowFor = (edge: Edge): EdgeRow => {
    const [from_key, to_key] = [state.key(edge.issue_id), targetKeyOf(repositoryId, edge)];
    const { type, any_children, created_at, created_by, source, expects_target } = edge;
    const row = { ...rowOf(from_key), key: edgeKeyOf(from_key, to_key, type), from_key, to_key };
    const imported = body.$case === "issue_imported";
    return { ...row, type, any_children, created_at, created_by, source, expects_target, imported };
  };
  const [going, coming] = [removed.map(rowFor), added.map(rowFor)];
  await state.issues.load([...going, ...coming].map(({ to_key }) => to_key));
  await state.edges.load(going.map(({ key }) => key));
  for (const edge of going) graph.removeEdge(edge);
  // An event adds only edges that are not there, or that it has just removed.
  state.edges.markAbsent(coming.map(({ key }) => key));
  for (const edge of coming) graph.addEdge(edge);
  // A new issue must not take an id that a dangling edge points at.
  for (const edge of added)
    if (!edge.far_repository_id && !edge.source) await projectId(state, edge.depends_on_id, position);
}
