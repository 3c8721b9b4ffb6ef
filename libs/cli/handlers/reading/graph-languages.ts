import type { GetGraphResponse, GraphNode } from "../../../contracts/index.js";
import { hasCategory } from "../../../domain/issues/vocabulary.js";
import type { Lines } from "../../framework/report.js";

export type Graph = Pick<GetGraphResponse, "nodes" | "edges">;

const FILLS = { closed: "#e5e7eb", started: "#fef3c7", blocked: "#fee2e2", ready: "#dcfce7", open: "#ffffff" } as const;

function colourOf(node: GraphNode): keyof typeof FILLS {
  if (hasCategory(node, "closed")) return "closed";
  if (hasCategory(node, "in_progress")) return "started";
  if (node.blocked) return "blocked";
  return node.ready ? "ready" : "open";
}

/** A Mermaid flowchart. An arrow goes from an issue to what it depends on. */
export function mermaidGraph({ nodes, edges }: Graph): Lines {
  // Mermaid reads markup, Markdown and directives in a label, so all other ASCII punctuation becomes an entity code.
  const label = (text: string): string =>
    `"${text.replace(/[^a-zA-Z0-9 ,.\-\u0080-\uffff]/g, (mark) => `#${mark.charCodeAt(0)};`)}"`;
  const names = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const outsideIds = new Set(edges.flatMap(({ from, to }) => [from, to]).filter((id) => !names.has(id)));
  for (const id of outsideIds) names.set(id, `n${names.size}`);
  return [
    "flowchart RL",
    nodes.map((node) => `  ${names.get(node.id)}[${label(`${node.id} ${node.title}`)}]:::${colourOf(node)}`),
    [...outsideIds].map((id) => `  ${names.get(id)}[${label(id)}]`),
    edges.map(
      ({ from, to, type }) =>
        `  ${names.get(from)} ${type === "blocks" ? "-->" : `-.->|${label(type)}|`} ${names.get(to)}`,
    ),
    Object.entries(FILLS).map(([name, fill]) => `  classDef ${name} fill:${fill},color:#111827`),
  ];
}

/** A Graphviz graph. An arrow goes from an issue to what it depends on. */
export function dotGraph({ nodes, edges }: Graph): Lines {
  // Graphviz expands backslash escapes and HTML entities in a label.
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;")}"`;
  return [
    "digraph issues {",
    "  rankdir=RL;",
    '  node [shape=box, style="rounded,filled", fillcolor=white];',
    nodes.map(
      (node) =>
        `  ${quoted(node.id)} [label=${quoted(`${node.id} ${node.title}`)}, fillcolor="${FILLS[colourOf(node)]}"];`,
    ),
    edges.map(
      ({ from, to, type }) =>
        `  ${quoted(from)} -> ${quoted(to)}${type === "blocks" ? "" : ` [style=dashed, label=${quoted(type)}]`};`,
    ),
    "}",
  ];
}
