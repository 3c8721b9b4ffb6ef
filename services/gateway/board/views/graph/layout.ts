import { Graph, layout } from "@dagrejs/dagre";
import type { GraphEdge, GraphNode } from "../../../../../libs/contracts/index.js";
import { isBlocking, longestChain } from "./longest-chain.js";

export const NODE = { width: 200, height: 74 };

type Point = Readonly<{ x: number; y: number }>;

export interface Drawing {
  readonly width: number;
  readonly height: number;
  readonly chain: readonly string[];
  /** From left to right. `x` and `y` are of the top left corner. */
  readonly boxes: readonly (GraphNode & Point)[];
  readonly lines: readonly Readonly<{ key: string; path: string; kind: "chain" | "blocks" | "part" | "other" }>[];
}

/** Lays work out in the order in which it can be done: blockers to the left, and an epic to the right of its parts. */
export function draw(nodes: readonly GraphNode[], allEdges: readonly GraphEdge[]): Drawing {
  const chain = longestChain(nodes, allEdges);
  const edges = withoutImpliedParts(allEdges.filter(({ from, to }) => from !== to));
  // Dagre keeps its nodes in plain objects, where an id such as `constructor` would go astray.
  const keyOf = (id: string): string => `#${id}`;
  const endsOf = (edge: GraphEdge): [string, string] =>
    edge.type === "parent-child" ? [keyOf(edge.from), keyOf(edge.to)] : [keyOf(edge.to), keyOf(edge.from)];
  const isOnChain = (edge: GraphEdge): boolean =>
    isBlocking(edge) && chain.includes(edge.to) && chain[chain.indexOf(edge.to) + 1] === edge.from;

  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 16, ranksep: 52, marginx: 24, marginy: 24 });
  // The longest chain goes in first, which puts it where the view opens.
  for (const id of [...chain, ...nodes.map((node) => node.id)]) graph.setNode(keyOf(id), { ...NODE });
  for (const edge of edges) graph.setEdge(...endsOf(edge), { weight: isOnChain(edge) ? 4 : 1 });
  layout(graph);

  const boxes = nodes.map((node) => {
    const { x, y } = graph.node(keyOf(node.id));
    return { ...node, x: x - NODE.width / 2, y: y - NODE.height / 2 };
  });
  const lines = edges.map((edge): Drawing["lines"][number] => {
    const [start, end] = endsOf(edge);
    const kind = isOnChain(edge)
      ? "chain"
      : isBlocking(edge)
        ? "blocks"
        : edge.type === "parent-child"
          ? "part"
          : "other";
    return {
      key: JSON.stringify(edge),
      kind,
      path: pathOf(graph.node(start), graph.edge(start, end).points, graph.node(end)),
    };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, chain, lines, boxes: boxes.sort((a, b) => a.x - b.x || a.y - b.y) };
}

/** A part that blocks its sibling reaches the epic through that one, and needs no line of its own. */
function withoutImpliedParts(edges: readonly GraphEdge[]): GraphEdge[] {
  const parts = new Set(edges.filter(({ type }) => type === "parent-child").map(({ from, to }) => `${from}\n${to}`));
  const blocking = edges.filter(isBlocking);
  const blocksSibling = (part: GraphEdge): boolean =>
    blocking.some(({ from, to }) => to === part.from && parts.has(`${from}\n${part.to}`));
  return edges.filter((edge) => edge.type !== "parent-child" || !blocksSibling(edge));
}

/** From the side of one box to the side of the next, through the gaps that the layout has left between others. */
function pathOf(start: Point, route: readonly Point[], end: Point): string {
  const reach = (Math.sign(end.x - start.x) * NODE.width) / 2;
  const columns = route.slice(1, -1).filter((_, index) => index % 2 === 1);
  const gaps = columns.flatMap(({ x, y }) => [
    { x: x - reach, y },
    { x: x + reach, y },
  ]);
  let last = { x: start.x + reach, y: start.y };
  let path = `M${last.x},${last.y}`;
  for (const point of [...gaps, { x: end.x - reach, y: end.y }]) {
    const middle = (last.x + point.x) / 2;
    path += `C${middle},${last.y} ${middle},${point.y} ${point.x},${point.y}`;
    last = point;
  }
  return path;
}
