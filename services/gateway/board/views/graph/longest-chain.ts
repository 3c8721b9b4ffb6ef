import type { GraphEdge, GraphNode } from "../../../../../libs/contracts/index.js";

export function isBlocking({ type }: GraphEdge): boolean {
  return type === "blocks" || type === "conditional-blocks" || type === "waits-for";
}

/**
 * The most unfinished issues that must be done one after the other, first to last. Empty if none waits on another.
 * An imported cycle, and what waits on it, has no first issue and so is in no chain.
 */
export function longestChain(nodes: readonly GraphNode[], edges: readonly GraphEdge[]): string[] {
  const waitsOn = new Map(
    nodes.filter(({ category }) => category !== "closed").map(({ id }) => [id, new Set<string>()]),
  );
  for (const edge of edges.filter(isBlocking)) if (waitsOn.has(edge.to)) waitsOn.get(edge.from)?.add(edge.to);

  // Peels off what waits on nothing, layer by layer. The longest chain has one issue in each.
  const layers: string[][] = [];
  const peeled = new Set<string>();
  for (;;) {
    const free = [...waitsOn].filter(
      ([id, blockers]) => !peeled.has(id) && [...blockers].every((it) => peeled.has(it)),
    );
    if (free.length === 0) break;
    layers.push(free.map(([id]) => id));
    for (const [id] of free) peeled.add(id);
  }
  const chain: string[] = [];
  for (const layer of layers.reverse()) {
    const [next] = chain;
    chain.unshift(...layer.filter((id) => next === undefined || waitsOn.get(next)?.has(id)).slice(0, 1));
  }
  return chain.length > 1 ? chain : [];
}
