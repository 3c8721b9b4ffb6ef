import type { TreeNode } from "../../contracts/index.js";
import type { Style } from "../terminal/style.js";
import { table } from "../terminal/table.js";

/** Returns the tree-drawing prefix for each node, given the nodes' depths in pre-order. Roots get no prefix. */
export function branches(depths: readonly number[]): string[] {
  // Walking backwards, `continues[d]` says whether a later sibling follows at depth d.
  const continues: boolean[] = [];
  const drawn = depths.toReversed().map((depth) => {
    const trunks = Array.from({ length: Math.max(0, depth - 1) }, (_, index) => (continues[index + 1] ? "│  " : "   "));
    const fork = continues[depth] ? "├─ " : "└─ ";
    continues.length = depth;
    continues[depth] = true;
    return depth === 0 ? "" : `${trunks.join("")}${fork}`;
  });
  return drawn.reverse();
}

/** Related issues as an indented tree. The edge's type is named unless it is `blocks`. */
export function treeLines(nodes: readonly TreeNode[], style: Style): string[] {
  const drawn = branches(nodes.map(({ depth }) => depth));
  const rows = nodes.map((node, index) => [
    `${style.dim(drawn[index] ?? "")}${style.id(node.id)}`,
    node.closed ? style.dim(node.status) : node.status,
    node.type === "blocks" ? "" : style.dim(node.type),
    node.closed ? style.dim(node.title) : node.title,
  ]);
  return table(rows, style, { indent: "  " });
}
