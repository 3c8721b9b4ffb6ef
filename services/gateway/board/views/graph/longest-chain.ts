import type { GraphEdge, GraphNode } from "../../api/types.js";

export function isBlocking({ type }: GraphEdge): boolean {
  return type === "blocks" || type === "conditional-blocks" || type === "waits-for";
}

/**
 * Returns the longest sequence of unfinished issues in which each blocks the next, or [] if no issue blocks another.
 * Issues in an imported cycle, and those that wait on them, have no starting point and are left out.
 */
export function longestChain(nodes: readonly GraphNode[], edges: readonly GraphEdge[]): string[] {
  const waitsOn = new Map(
    nodes.filter(({ category }) => category !== "closed").map(({ id }) => [id, new Set<string>()]),
  );
  for (const edge of edges.filter(isBlocking)) if (waitsOn.has(edge.to)) waitsOn.get(edge.from)?.add(edge.to);

  // A topological sort: each layer holds the issues whose blockers are all in earlier layers. The longest chain has one
  // issue in each layer.
  const layers: string[][] = [];
  const placed = new Set<string>();
  for (;;) {
    const unblocked = [...waitsOn].filter(
      ([id, blockers]) => !placed.has(id) && [...blockers].every((it) => placed.has(it)),
    );
    if (unblocked.length === 0) break;
    layers.push(unblocked.map(([id]) => id));
    for (const [id] of unblocked) placed.add(id);
  }
  const chain: string[] = [];
  for (const layer of layers.reverse()) {
    const [next] = chain;
    chain.unshift(...layer.filter((id) => next === undefined || waitsOn.get(next)?.has(id)).slice(0, 1));
  }
  return chain.length > 1 ? chain : [];
}
