import { expect, test } from "vitest";
import { after, given, joins, leaves, NOW, reports } from "../../../test/queue/given.js";
import { decideBase, decideCheck } from "./decide-base.js";
import { decideRunsEnded } from "./decide-queue.js";

const MINUTE = 60_000;
const passed = { passed: true, checked_at: NOW, flaky: false, log: null };
const failed = { passed: false, checked_at: NOW, flaky: false, log: "1 test failed" };
const ask = (queue, record, more = {}, now = NOW) =>
  decideBase(queue, record, { run_id: "a", commit: "c1", tree: "t1", is_tip: true, ...more }, now);
const asks = (record, more?) => (queue) => ask(queue, record, more).events;
const filed = (issue_id: string) => () => [{ $case: "base_issue_filed", value: { branch: "main", issue_id } }];
const red = given(asks(failed), filed("t-9"));

test("one run checks a commit while the others wait, until that run ends", () => {
  const queue = given(asks(undefined));
  expect([ask(queue, undefined).state, ask(queue, undefined, { run_id: "b" }).state]).toEqual(["unknown", "checking"]);
  const ended = after(queue, (state) => decideRunsEnded(state, new Set(["a"]), NOW));
  expect(ask(ended, undefined, { run_id: "b" }).state).toBe("unknown");
});

test("a pass holds for an hour, and a failure for ten minutes or until a person asks", () => {
  const stateAfter = (record, minutes: number) => ask(given(), record, {}, NOW + minutes * MINUTE).state;
  expect([stateAfter(passed, 59), stateAfter(passed, 60)]).toEqual(["passed", "unknown"]);
  expect([stateAfter(failed, 9), stateAfter(failed, 10)]).toEqual(["failed", "unknown"]);
  expect(ask({ ...red, recheckAt: NOW }, failed).state).toBe("unknown");
});

test("newer commits that fail too belong to the same issue", () => {
  expect(after(red, asks(failed, { commit: "c2", tree: "t2" })).red).toMatchObject({ commit: "c2", issue_id: "t-9" });
});

test("only the tip turns the branch red or green", () => {
  expect(given(asks(failed, { is_tip: false })).red).toBeUndefined();
  expect(after(red, asks(passed, { tree: "t0", is_tip: false })).red).toBeDefined();
  expect(after(red, asks(passed, { tree: "t2" }))).toMatchObject({ red: undefined, issuesToClose: ["t-9"] });
});

test("a worker that saw the failing tip just before its repair files nothing", () => {
  expect(after(red, asks(passed, { tree: "t2" }), asks(failed)).red).toBeUndefined();
});

test("a landing repairs the branch, and the issue's own run is left to close it", () => {
  const landed = (name: string) => after(red, joins(name), reports(name, "landing"), leaves(name, "landed"));
  expect(landed("t-1")).toMatchObject({ red: undefined, issuesToClose: ["t-9"] });
  expect(landed("t-9")).toMatchObject({ red: undefined, issuesToClose: [] });
});

test("a tree is recorded as flaky once, when it has both results", () => {
  const kinds = (record, result: boolean) =>
    decideCheck(record, { passed: result, is_base: false, log: "" }, NOW).map(({ $case }) => $case);
  expect([kinds(failed, true), kinds(passed, false)]).toEqual(Array(2).fill(["tree_checked", "flaky_check_found"]));
  for (const record of [undefined, passed, { ...failed, flaky: true }])
    expect(kinds(record, true)).toEqual(["tree_checked"]);
});
