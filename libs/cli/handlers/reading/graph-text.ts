import type { GraphNode } from "../../../contracts/index.js";
import { hasCategory } from "../../../domain/issues/vocabulary.js";
import type { Lines } from "../../framework/report.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { priority } from "../../views/cards.js";
import { branches } from "../../views/tree.js";
import type { Graph } from "./graph-languages.js";

/** A deeper chain continues at the left edge, so that lines stay short. */
const MAX_DEPTH = 8;

interface Row {
  readonly id: string;
  readonly depth: number;
  readonly relation: string;
  readonly remark: string;
}

/** Draws trees with each issue's children and dependencies below it. Each issue is expanded only once. */
export function textGraph(graph: Graph, style: Style): Lines {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const rows = unfold(graph);
  const drawn = branches(rows.map(({ depth }) => depth));
  const cells = rows.map(({ id, relation, remark }, index) => {
    const node = nodes.get(id);
    return [
      `${style.dim(`${drawn[index]}${relation && `${relation} `}`)}${style.id(id)}`,
      priority(node?.priority ?? "", style),
      node ? state(node, style) : "",
      remark ? style.dim(`${remark} ${node?.title ?? ""}`.trimEnd()) : (node?.title ?? ""),
    ];
  });
  return table(cells, style);
}

function unfold({ nodes, edges }: Graph): Row[] {
  const below = new Map<string, { id: string; relation: string }[]>();
  const nested = new Set<string>();
  for (const { from, to, type } of edges) {
    const [upper, id] = type === "parent-child" ? [to, from] : [from, to];
    const relation = type === "parent-child" ? "" : type === "blocks" ? "needs" : type;
    if (!below.has(upper)) below.set(upper, []);
    below.get(upper)?.push({ id, relation });
    nested.add(id);
  }

  const rows: Row[] = [];
  const unfolded = new Set<string>();
  const postponed: string[] = [];
  const visit = (id: string, relation: string, depth: number): void => {
    const next = below.get(id) ?? [];
    if (next.length > 0 && (unfolded.has(id) || depth === MAX_DEPTH)) {
      rows.push({ id, depth, relation, remark: unfolded.has(id) ? "(see above)" : "(see below)" });
      postponed.push(id);
      return;
    }
    rows.push({ id, depth, relation, remark: "" });
    unfolded.add(id);
    for (const lower of next) visit(lower.id, lower.relation, depth + 1);
  };
  const ids = [...nodes.map(({ id }) => id), ...below.keys()];
  // A cycle has no root, so its members are reached by the second pass over `ids`.
  for (const root of [...ids.filter((id) => !nested.has(id)), ...ids]) {
    for (let id: string | undefined = root; id !== undefined; id = postponed.shift()) {
      if (!unfolded.has(id)) visit(id, "", 0);
    }
  }
  return rows;
}

function state(node: GraphNode, style: Style): string {
  if (hasCategory(node, "closed")) return style.dim(node.status);
  if (hasCategory(node, "in_progress")) return style.yellow(node.status);
  if (node.blocked) return style.red("blocked");
  return node.ready ? style.green("ready") : node.status;
}
