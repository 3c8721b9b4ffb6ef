import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { type Edge, type Event, FarEndChanged } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { HIDDEN } from "./names.js";

/** Removes from an event all details of repositories that the caller cannot see. */
export function redactFarEnds(event: Event, call: Pick<Call, "canSee">): Event {
  const redact = (edge: Edge): Edge =>
    edge.far_repository_id === "" || call.canSee(edge.far_repository_id)
      ? edge
      : { ...edge, depends_on_id: HIDDEN, far_repository_id: HIDDEN };

  const { body } = event;
  switch (body?.$case) {
    case "edge_added":
    case "edge_removed":
      return { ...event, body: { $case: body.$case, value: { edge: body.value.edge && redact(body.value.edge) } } };
    case "issue_imported":
    case "issue_synced": {
      const { added_edges, removed_edges } = body.value;
      const edges = { added_edges: added_edges.map(redact), removed_edges: removed_edges.map(redact) };
      return { ...event, body: { ...body, value: { ...body.value, ...edges } } as EventBody };
    }
    case "far_end_changed": {
      if (call.canSee(body.value.far_repository_id)) return event;
      const value = FarEndChanged.create({ far_repository_id: HIDDEN, far_issue_id: HIDDEN });
      return { ...event, body: { ...body, value } };
    }
    default:
      return event;
  }
}
