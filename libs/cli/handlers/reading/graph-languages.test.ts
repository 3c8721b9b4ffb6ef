import { expect, test } from "vitest";
import { dotGraph, mermaidGraph } from "./graph-languages.js";

const graph = {
  nodes: [{ id: "end", title: 'é"] --> <b>`x` &lt; \\N', ready: true }],
  edges: [{ from: "end", to: 'a/b#"1', type: 'x"|y' }],
};

test("in Mermaid, ids, titles and edge types stay text", () => {
  expect(mermaidGraph(graph).flat().slice(0, 4)).toEqual([
    "flowchart RL",
    '  n0["end é#34;#93; --#62; #60;b#62;#96;x#96; #38;lt#59; #92;N"]:::ready',
    '  n1["a#47;b#35;#34;1"]',
    '  n0 -.->|"x#34;#124;y"| n1',
  ]);
});

test("in DOT, ids, titles and edge types stay text", () => {
  expect(dotGraph(graph).flat().slice(3)).toEqual([
    '  "end" [label="end é\\"] --> <b>`x` &amp;lt; \\\\N", fillcolor="#dcfce7"];',
    '  "end" -> "a/b#\\"1" [style=dashed, label="x\\"|y"];',
    "}",
  ]);
});
