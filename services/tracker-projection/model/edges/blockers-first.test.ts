import { expect, test } from "vitest";
import { blockersFirst } from "./blockers-first.js";

test.each([
  [{}, "abcd"],
  [{ a: "b", b: "d" }, "dbac"],
  [{ a: "dcx" }, "cdab"],
  [{ a: "b", b: "a" }, "bacd"],
])("with the blockers %j, the order is %s", (blockers, order) => {
  expect(blockersFirst([..."abcd"], (id) => [...(blockers[id] ?? "")]).join("")).toBe(order);
});
