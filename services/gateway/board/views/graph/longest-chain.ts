import type { GraphEdge, GraphNode } from "../../api/types.js";

export function isBlocking({ type }: GraphEdge): boolean {
  return type === "blocks" || type === "conditional-blocks" || type === "waits-for";
}

/**
 * Returns the longest sequence of unfinished issues in which each waits for the one before, or [] if no issue blocks another.
 * Issues in an imported cycle, and those that wait on them, have no starting point and are left out.
 */
export function longestChain(nodes: readonly GraphNode[], edges: readonly GraphEdge[]): string[] {
  const waitsOn = blockersOf(nodes, edges);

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

/**
 * Maps each unfinished issue to those that it waits for, by the ready rule: a child waits for whatever blocks its parent,
 * and `waits-for` waits for the target's children. A pinned issue blocks nothing.
 */
function blockersOf(nodes: readonly GraphNode[], edges: readonly GraphEdge[]): Map<string, Set<string>> {
  const unfinished = nodes.filter(({ category }) => category !== "closed");
  const active = new Set(unfinished.filter(({ status }) => status !== "pinned").map(({ id }) => id));
  const unblocked = new Set(nodes.filter(({ blocked }) => blocked === false).map(({ id }) => id));
  const waitsOn = new Map(unfinished.map(({ id }) => [id, new Set<string>()]));
  const childEdges = edges.filter(({ type }) => type === "parent-child");
  const childrenOf = (id: string): string[] => childEdges.filter(({ to }) => to === id).map(({ from }) => from);

  for (const { from, to, type } of edges.filter(isBlocking)) {
    // A wait for any one child may be over although other children are unfinished.
    const targets = type !== "waits-for" ? [to] : unblocked.has(from) ? [] : childrenOf(to);
    const waiters = new Set([from]);
    for (const waiter of waiters) {
      const blockers = waitsOn.get(waiter);
      if (!blockers) continue;
      for (const target of targets) if (active.has(target) && target !== waiter) blockers.add(target);
      for (const child of childrenOf(waiter)) waiters.add(child);
    }
  }
  return waitsOn;
}
