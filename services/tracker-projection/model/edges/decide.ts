import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Edge } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { invalidField } from "../arguments.js";
import type { EdgeRow } from "../rows/edge.js";
import { partsOf } from "../rows/keys.js";
import { EDGE_TYPES, PARENT } from "./edge-types.js";

/** A mistyped `blocks` would silently block nothing, so only the known types can be added. */
export function readEdgeType(text: string): string {
  const normalized = text.trim().toLowerCase().replaceAll("_", "-") || "blocks";
  const type = normalized === "parent" ? PARENT : normalized;
  if (EDGE_TYPES.includes(type)) return type;
  throw invalidField("type", `The edge type ${quote(text)} is unknown: use one of ${EDGE_TYPES.join(", ")}.`);
}

export function toEdge(edge: EdgeRow): Edge {
  const { from_key, to_key, type, any_children, created_at, created_by, source, expects_target } = edge;
  const { id, farRepositoryId } = partsOf(to_key);
  const ends = { issue_id: partsOf(from_key).id, depends_on_id: id, far_repository_id: farRepositoryId };
  return { ...ends, type, any_children, created_at, created_by, source, expects_target };
}

export function edgeRemoval(edge: EdgeRow): EventBody {
  return { $case: "edge_removed", value: { edge: toEdge(edge) } };
}
