import { AddEdgeResponse, RemoveEdgeResponse } from "../../../../libs/contracts/index.js";
import { edgeRemoval, readEdgeType } from "../../model/edges/decide.js";
import { toCard } from "../../model/issues/messages.js";
import { checkOwnership } from "../../model/sources/ownership.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";
import { addEdge } from "./add-edge.js";
import { HIDDEN, NodeNames } from "./names.js";
import { EdgeTargets } from "./targets.js";

export function edgeHandlers(store: TrackerStore): TrackerHandlers<"addEdge" | "removeEdge"> {
  return {
    async addEdge(request, call) {
      const type = readEdgeType(request.type);
      const targets = await EdgeTargets.of(store, call, [request.to]);
      return store.command(
        call,
        AddEdgeResponse,
        async (session) => {
          const { view } = session;
          const [from, to] = [await view.issue(request.from), await targets.find(view, request.to)];
          const changed = await addEdge(session, call, { from, to, type, anyChildren: request.any_children });
          return { from: from.id, to: (await NodeNames.of(view, call, [to])).name(to), type, changed };
        },
        { locks: targets.locks },
      );
    },

    async removeEdge(request, call) {
      const [to, type] = [request.to.trim(), request.type.trim()];
      const targets = await EdgeTargets.of(store, call, [to]);
      return store.command(call, RemoveEdgeResponse, async ({ view, append }) => {
        const from = await view.issue(request.from);
        const links = await view.neighboursOf(from, "out");
        const names = await NodeNames.ofNeighbours(view, call, links);
        // Match by the displayed name first, because the target of a dangling or hidden edge cannot be looked up.
        let toTarget = links.filter(({ issue }) => names.name(issue) === to);
        if (toTarget.length === 0 && to !== HIDDEN) {
          const { key } = await targets.find(view, to);
          toTarget = links.filter(({ issue }) => (issue.far_key ?? issue.key) === key);
        }
        // An imported edge may have a type that no caller could add.
        const wanted = type === "" || toTarget.some(({ edge }) => edge.type === type) ? type : readEdgeType(type);
        const removed = toTarget.filter(({ edge }) => wanted === "" || edge.type === wanted);
        const removals = removed.map(({ edge }) => edgeRemoval(edge));
        const unblocked = await view.madeReadyBy(() => append(...checkOwnership(from, removals)));
        return { from: from.id, to, changed: removed.length > 0, unblocked: unblocked.map(toCard) };
      });
    },
  };
}
