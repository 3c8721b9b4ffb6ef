import { expect, test } from "vitest";
import { countCheckFixes } from "./repairs.js";

const run = (outcome, ...ids) => ({
  outcome,
  causes: ids.map((id) => ({ reason: id.split(" ")[0], notification_id: id })),
});
const fix = (head) => run("in_review", `check_failed ${head}`);
const OPENED = run("in_review");
const STUCK = run("needs_person", "check_failed c");

test.each([
  ["a new pull request", [OPENED], 0],
  ["two fixes, and a failed attempt", [fix("b"), run("failed", "check_failed b"), fix("a"), OPENED], 2],
  [
    "a merge or a review between fixes",
    [fix("b"), run("in_review", "conflict a"), run("answered", "new_push a"), fix("a")],
    2,
  ],
  ["a person's comment", [fix("b"), run("in_review", "author 1"), fix("a")], 1],
  ["a person's retry", [STUCK, fix("b"), fix("a")], 0],
])("the fixes that count after %s", (_name, earlier, count) => {
  expect(countCheckFixes(run("running", "check_failed c"), earlier)).toBe(count);
});

test("a conflict that restarts a stuck job gives it no more tries", () => {
  expect(countCheckFixes(run("running", "check_failed c", "conflict c"), [STUCK, fix("b"), fix("a")])).toBe(2);
});
