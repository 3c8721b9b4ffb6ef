import { expect, test } from "vitest";
import { after, given, joins, leaves, reports, stacked, turns } from "../../../test/queue/given.js";

test("each change goes on top of the one ahead, once that has a tree", () => {
  expect(turns(given(...stacked("a"), joins("b"), joins("c")))).toEqual(["a first", "b stacked tip+a", "c waiting"]);
});

test("a change that fails keeps its place, and those behind go on without it", () => {
  const queue = given(...stacked("a", "b", "c", "d"), reports("b", "failed"));
  expect(turns(queue)).toEqual(["a first", "b stacked tip+a", "c stacked tip+a", "d waiting"]);
});

test("a change that failed on top of one that fails is tried again without it", () => {
  const queue = given(...stacked("a", "b"), reports("b", "failed"), reports("a", "failed"));
  expect(turns(queue)).toEqual(["a first", "b on_tip tip"]);
});

test("a landing leaves the checks behind it as they are", () => {
  const queue = given(...stacked("a", "b", "c"), reports("a", "landing"), leaves("a", "landed"));
  expect(turns(queue)).toEqual(["b first", "c stacked tip+a+b"]);
});

test("nothing starts beyond the depth, and what has started goes on", () => {
  const queue = { ...given(...stacked("a", "b", "c"), joins("d")), depth: 2 };
  expect(turns(queue)).toEqual(["a first", "b stacked tip+a", "c stacked tip+a+b", "d waiting"]);
});

test("nothing goes on top of a change whose pack the server lacks", () => {
  const queue = given(joins("a"), reports("a", "checking", false), joins("b"));
  expect(turns(queue)).toEqual(["a first", "b waiting"]);
  expect(turns(after(queue, leaves("a", "landed")))).toEqual(["b first"]);
});

test("on a red branch, no change waits for another", () => {
  const red = () => [{ $case: "base_failed", value: { branch: "main", commit: "c", tree: "tip" } }];
  expect(turns(given(...stacked("a", "b"), red))).toEqual(["a first tip", "b first tip"]);
});
