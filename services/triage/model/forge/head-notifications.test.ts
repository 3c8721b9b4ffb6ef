import { expect, test } from "vitest";
import { ConflictSightings } from "./conflict-sightings.js";
import { headNotifications } from "./head-notifications.js";

const pull = (head_commit = "abc", from_fork = false) => ({ head_commit, from_fork });
const thread = { author: "eve", labels: [], pull: pull(), activity: [{ time: 20 }] };
const check = (name, state = "failure", time = 20) => ({ name, state, time });
const found = (head) =>
  headNotifications({ threadId: "t", thread, own: true, checks: [], since: 10, now: 30, ...head }).map(
    ({ notification: { id, actor }, isByWriter }) => `${id} by ${isByWriter ? "a writer" : actor}`,
  );

test("failed checks give one notification for each head, and another when a further job fails", () => {
  const checks = [check("lint"), check("test")];
  const first = found({ checks });
  expect(first).toEqual([expect.stringMatching(/^t:check_failed-abc-\w+ by a writer$/)]);
  expect(found({ checks: [check("test"), check("lint", "failure", 25)] })).toEqual(first);
  expect(found({ checks, thread: { ...thread, pull: pull("def") } })).toEqual([first[0].replace("abc", "def")]);
  expect(found({ checks: [...checks, check("slow", "failure", 25)] })).not.toEqual(first);
});

test.each([
  ["Muster's own status", { checks: [check("muster/review")] }],
  ["checks that pass or run", { checks: [check("lint", "success"), check("test", "pending")] }],
  ["somebody else's pull request", { own: false, checks: [check("test")], hasConflict: true }],
  ["what happened before the watch", { checks: [check("test")], hasConflict: true, since: 25 }],
  ["a push that has its review", { isNewPush: true, checks: [check("muster/review", "success")] }],
])("nothing comes of %s", (_name, head) => expect(found(head)).toEqual([]));

test("a push to a fork is its author's, whom the guards may not trust", () => {
  expect(found({ own: false, isNewPush: true })).toEqual(["t:new_push-abc by a writer"]);
  const fork = { ...thread, pull: pull("abc", true) };
  expect(found({ own: false, isNewPush: true, thread: fork })).toEqual(["t:new_push-abc by eve"]);
});

test("a doubtful conflict counts once it has lasted, on the same head", () => {
  const sightings = new ConflictSightings();
  const reads = [
    ["maybe", "a", 0, false],
    ["maybe", "a", 1_000, false],
    [undefined, "a", 2_000, false],
    ["maybe", "a", 9_000, false],
    ["maybe", "b", 19_000, false],
    ["maybe", "b", 29_000, true],
    ["yes", "c", 29_000, true],
  ];
  for (const [conflict, head, now, expected] of reads)
    expect(sightings.confirm("t", { conflict, pull: pull(head) }, now), `${now}`).toBe(expected);
});
