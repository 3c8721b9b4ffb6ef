import { expect, test } from "vitest";
import { styleFor } from "../../terminal/style.js";
import { textGraph } from "./graph-text.js";

function draw(edges) {
  const ids = new Set(edges.flatMap((edge) => edge.slice(0, 2)));
  const graph = {
    nodes: [...ids].map((id) => ({ id, title: "", priority: "", status: "" })),
    edges: edges.map(([from, to, type = "blocks"]) => ({ from, to, type })),
  };
  return textGraph(graph, styleFor({}, {})).map((line) => line.replace(/ +\(/, " ("));
}

test("children and blockers hang under an issue, and a shared part is unfolded once", () => {
  const edges = [
    ["a", "epic", "parent-child"],
    ["b", "epic", "parent-child"],
    ["a", "c"],
    ["b", "a"],
  ];
  expect(draw(edges)).toEqual(["epic", "├─ a", "│  └─ needs c", "└─ b", "   └─ needs a (see above)"]);
});

test("a cycle is drawn", () => {
  const edges = [
    ["a", "b"],
    ["b", "a"],
  ];
  expect(draw(edges)).toEqual(["a", "└─ needs b", "   └─ needs a (see above)"]);
});

test("a very long chain keeps every edge and short lines", () => {
  const lines = draw(Array.from({ length: 10_000 }, (_, index) => [`n${index}`, `n${index + 1}`]));
  expect(lines.filter((line) => line.includes("needs"))).toHaveLength(10_000);
  expect(lines.filter((line) => line.length > 60)).toEqual([]);
});
