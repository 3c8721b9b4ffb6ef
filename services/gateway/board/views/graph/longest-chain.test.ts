import { expect, test } from "vitest";
import { longestChain } from "./longest-chain.js";

/** `ab` is an edge by which b waits on a. */
function chain(pairs: string, { closed = "", type = "blocks" } = {}) {
  const nodes = [...new Set(pairs.replaceAll(" ", ""))].map((id) => ({
    id,
    category: closed.includes(id) ? "closed" : "open",
  }));
  return longestChain(
    nodes,
    pairs.split(" ").map(([to, from]) => ({ from, to, type })),
  ).join("");
}

test("the long way round a diamond wins over its short cut", () => {
  expect(chain("xy ae ab bc ce ad de")).toBe("abce");
});

test("a closed issue holds nothing up", () => {
  expect(chain("ab bc cd de", { closed: "b" })).toBe("cde");
});

test("hierarchy is no order", () => {
  expect(chain("ab bc", { type: "parent-child" })).toBe("");
});

test("a cycle is left out", () => {
  expect(chain("ab bc ca cd xy")).toBe("xy");
});

test("children wait for what blocks their epic, and waits-for waits for the target's children", () => {
  const edgesOf = (type, pairs) => pairs.split(" ").map(([to, from]) => ({ from, to, type }));
  const nodes = [..."xyEabcw"].map((id) => ({ id, category: "open", blocked: id !== "x" }));
  const edges = [...edgesOf("blocks", "xy yE ab bc"), ...edgesOf("parent-child", "Ea Eb Ec")];
  expect(longestChain(nodes, edges).join("")).toBe("xyabc");
  expect(longestChain(nodes, [...edges, ...edgesOf("waits-for", "Ew")]).join("")).toBe("xyabcw");
});
