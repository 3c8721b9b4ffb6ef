import { expect, test } from "vitest";
import { interruptedRuns, runsSinceRetry } from "./history.js";

const run = (outcome, more = {}) => ({
  job_id: "t-1",
  outcome,
  commit: "c",
  thread_id: "",
  causes: [],
  attempt: 1,
  max_attempts: 3,
  ...more,
});

test("only a commit since the last success, and for the same task, can be this run's work", () => {
  const current = run("running", { thread_id: "d", causes: [{ notification_id: "new" }] });
  const same = { ...current, outcome: "expired" };
  const beforeNewComment = { ...same, causes: [{ notification_id: "old" }] };
  expect(
    interruptedRuns(current, [same, { ...same, commit: "" }, beforeNewComment, run("in_review"), { ...same }]),
  ).toEqual([same]);
});

test("attempts share their review rounds, until the work has been with a person", () => {
  const since = (...earlier) => runsSinceRetry(run("running", { id: "now" }), earlier);
  expect(since(run("failed"), run("expired"))).toEqual([]);
  expect(since(run("expired", { id: "last" }), run("needs_person"), run("failed"))).toEqual(["now", "last"]);
  expect(since(run("failed", { attempt: 3 }))).toEqual(["now"]);
});
