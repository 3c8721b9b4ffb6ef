import { expect, test } from "vitest";
import { blankJob, blankRun } from "../../store/blank-rows.js";
import { decideFinish, type Finish } from "./decide-finish.js";

const NOW = Date.parse("2030-01-01T00:00:00Z");

function finish(outcome: Finish["outcome"], { attempt = 1, expired_runs = 0 }) {
  const blank = blankRun("repo/r-1");
  const run = {
    ...blank,
    back_off_ms: 10_000,
    run: { ...blank.run, dispatch_id: "d-1", attempt, max_attempts: 5_000 },
  };
  const job = { ...blankJob("repo/thread"), expired_runs };
  return decideFinish({ run, job, issue: undefined }, { outcome, summary: "" }, NOW);
}

test("the wait after a failure doubles from ten seconds to five minutes", () => {
  const seconds = [1, 2, 3, 4, 5, 6, 4_000].map(
    (attempt) => (Date.parse(finish("failed", { attempt })[0].value.retry_at) - NOW) / 1000,
  );
  expect(seconds).toEqual([10, 20, 40, 80, 160, 300, 300]);
});

test("a job is free at once when its worker dies, and stuck when the fifth in a row does", () => {
  expect(finish("expired", { expired_runs: 3 })).toMatchObject([{ $case: "run_finished", value: { retry_at: "" } }]);
  expect(finish("expired", { expired_runs: 4 }).map(({ $case }) => $case)).toEqual(["run_finished", "job_stuck"]);
});
