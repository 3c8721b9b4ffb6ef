import { Graph, layout } from "@dagrejs/dagre";
import type { GraphEdge, GraphNode } from "../../api/types.js";
import { isBlocking, longestChain } from "./longest-chain.js";

export const NODE = { width: 200, height: 74 };

type Point = Readonly<{ x: number; y: number }>;

export interface Drawing {
  readonly width: number;
  readonly height: number;
  readonly chain: readonly string[];
  /** Sorted from left to right. `x` and `y` are the top left corner. */
  readonly boxes: readonly (GraphNode & Point)[];
  readonly lines: readonly Readonly<{ key: string; path: string; kind: "chain" | "blocks" | "child" | "other" }>[];
}

/** Lays the issues out in dependency order: blockers on the left, and an epic to the right of its children. */
export function draw(nodes: readonly GraphNode[], allEdges: readonly GraphEdge[]): Drawing {
  const chain = longestChain(nodes, allEdges);
  const edges = withoutImpliedChildEdges(allEdges.filter(({ from, to }) => from !== to));
  // Dagre stores nodes in plain objects, where an id such as `constructor` would clash with a built-in property.
  const keyOf = (id: string): string => `#${id}`;
  const endsOf = (edge: GraphEdge): [string, string] =>
    edge.type === "parent-child" ? [keyOf(edge.from), keyOf(edge.to)] : [keyOf(edge.to), keyOf(edge.from)];
  const isOnChain = (edge: GraphEdge): boolean =>
    isBlocking(edge) && chain.includes(edge.to) && chain[chain.indexOf(edge.to) + 1] === edge.from;

  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 16, ranksep: 52, marginx: 24, marginy: 24 });
  // Adding the longest chain first places it where the view opens.
  for (const id of [...chain, ...nodes.map((node) => node.id)]) graph.setNode(keyOf(id), { ...NODE });
  for (const edge of edges) graph.setEdge(...endsOf(edge), { weight: isOnChain(edge) ? 4 : 1 });
  layout(graph);

  const boxes = nodes.map((node) => {
    const { x, y } = graph.node(keyOf(node.id));
    return { ...node, x: x - NODE.width / 2, y: y - NODE.height / 2 };
  });
  const lines = edges.map((edge): Drawing["lines"][number] => {
    const [start, end] = endsOf(edge);
    const path = pathOf(graph.node(start), graph.edge(start, end).points, graph.node(end));
    return { key: JSON.stringify(edge), kind: isOnChain(edge) ? "chain" : kindOf(edge), path };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, chain, lines, boxes: boxes.sort((a, b) => a.x - b.x || a.y - b.y) };
}

function kindOf(edge: GraphEdge): "blocks" | "child" | "other" {
  if (isBlocking(edge)) return "blocks";
  return edge.type === "parent-child" ? "child" : "other";
}

/**
 * Drops a child's edge to its parent if the child blocks a sibling, since it reaches the parent through that sibling.
 */
function withoutImpliedChildEdges(edges: readonly GraphEdge[]): GraphEdge[] {
  const childEdges = new Set(
    edges.filter(({ type }) => type === "parent-child").map(({ from, to }) => `${from}\n${to}`),
  );
  const blocking = edges.filter(isBlocking);
  const blocksSibling = (child: GraphEdge): boolean =>
    blocking.some(({ from, to }) => to === child.from && childEdges.has(`${from}\n${child.to}`));
  return edges.filter((edge) => edge.type !== "parent-child" || !blocksSibling(edge));
}

/** Returns an SVG path between the sides of two boxes, through the gaps that the layout left between other boxes. */
function pathOf(start: Point, route: readonly Point[], end: Point): string {
  const halfWidth = (Math.sign(end.x - start.x) * NODE.width) / 2;
  const columns = route.slice(1, -1).filter((_, index) => index % 2 === 1);
  const gaps = columns.flatMap(({ x, y }) => [
    { x: x - halfWidth, y },
    { x: x + halfWidth, y },
  ]);
  let last = { x: start.x + halfWidth, y: start.y };
  let path = `M${last.x},${last.y}`;
  for (const point of [...gaps, { x: end.x - halfWidth, y: end.y }]) {
    const middle = (last.x + point.x) / 2;
    path += `C${middle},${last.y} ${middle},${point.y} ${point.x},${point.y}`;
    last = point;
  }
  return path;
}
