import { expect, test } from "vitest";
import { after, given, joins, leaves, NOW, order, reports, stacked } from "../../../test/queue/given.js";
import { changeOf, decideMove, decideRemoval, decideRunsEnded } from "./decide-queue.js";

const moves = (name: string) => (queue) => decideMove(queue, changeOf(queue, name), "robin");
const checkFails = () => [{ $case: "tree_checked", value: { branch: "main", passed: false, is_base: false } }];
const lands = (name: string) => [joins(name), reports(name, "landing"), leaves(name, "landed")];

test("the order is by impact and then by age, and the first keeps its place", () => {
  const impacts = Object.entries({ a: 4, b: 2, c: 0, d: 2, e: 0, f: 3 });
  expect(order(given(...impacts.map(([name, impact]) => joins(name, { impact }))))).toBe("a c e b d f");
});

test("neither urgent work nor a person passes changes that only have to be pushed", () => {
  const queue = given(...stacked("a", "b", "c", "d"), reports("a", "landing"), reports("b", "passed"));
  expect(order(after(queue, joins("e", { impact: 0 })))).toBe("a b e c d");
  expect(order(after(queue, moves("d")))).toBe("a b d c");
  expect(order(after(queue, moves("a")))).toBe("a b c d");
});

test("a change that a person has moved stays ahead of urgent work", () => {
  const queue = given(joins("a"), joins("b"), joins("c"), moves("b"), moves("c"), joins("d", { impact: 0 }));
  expect(order(queue)).toBe("c b d a");
});

test("only the first change may begin to land, and then nobody can take it out", () => {
  const queue = given(...stacked("a", "b"), reports("a", "landing"));
  expect(reports("b", "landing")(queue)).toEqual([]);
  expect(() => decideRemoval(queue, changeOf(queue, "a"), { reason: "removed" }, NOW)).toThrow(/too late/);
});

test("the depth halves after a failure, and grows back with each landing", () => {
  const fails = (name: string) => [joins(name), leaves(name, "check_failed")];
  expect(given(...fails("a")).depth).toBe(16);
  expect(given(...["a", "b", "c", "d", "e", "f"].flatMap(fails)).depth).toBe(2);
  expect(given(...fails("a"), ...lands("b"), ...lands("c")).depth).toBe(18);
  expect(given(joins("a"), leaves("a", "conflict")).depth).toBe(32);
});

test("after a failed check, the next 50 changes must pass by themselves before they join", () => {
  const landings = (count: number) => Array.from({ length: count }, () => lands("a")).flat();
  const unchecked = joins("z", { checked: false });
  expect(order(given(unchecked))).toBe("z");
  expect(order(given(checkFails, ...landings(49), unchecked))).toBe("");
  expect(order(given(checkFails, ...landings(50), unchecked))).toBe("z");
});

test("a failure sends the unchecked changes behind it to their own check, except the new first", () => {
  const unchecked = ["a", "b", "c"].map((name) => joins(name, { checked: false }));
  expect(order(given(...unchecked, joins("d"), leaves("a", "check_failed")))).toBe("b d");
});

test("the change of a run that has ended leaves", () => {
  expect(order(given(...stacked("a", "b"), (queue) => decideRunsEnded(queue, new Set(["a"]), NOW)))).toBe("b");
});
