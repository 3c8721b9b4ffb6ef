import { expect, test } from "vitest";
import { created, finished, given, reported, started } from "../../../../test/tracker/given.js";
import { decideGrant, decideNoMoreAttempts, decideOverBudget, spendsMore } from "./decide-budget.js";
import { decideLimits } from "./decide-control.js";

const limit =
  (request) =>
  ({ fleet }) =>
    decideLimits(fleet, request);
const costing = (cost_usd: number) => [created("t-1"), started({ host: "a" }), reported({ cost_usd })];
const check =
  (jobCostUsd: number) =>
  ({ runRows, fleet, now }) =>
    decideOverBudget(runRows, { fleet, jobCostUsd }, now);
const grant =
  (usd: number | undefined, jobCostUsd: number) =>
  ({ runRows, fleet }) =>
    decideGrant(runRows, usd, { fleet, jobCostUsd });
const STUCK = [
  { run_finished: { outcome: "stopped", title: "Task", cost_usd: 2, limit: "cost" } },
  "issue_released",
  { job_stuck: { stuck_on: "budget" } },
];

test("a run is stopped when it reaches its limit, and not before", async () => {
  await given(limit({ run_cost_usd: 2 }), costing(1.99))
    .when(check(9))
    .thenEvents();
  await given(limit({ run_cost_usd: 2 }), costing(2))
    .when(check(2))
    .thenEvents(...STUCK);
});

test("an issue's limit counts its earlier runs, exactly", () =>
  given(limit({ issue_cost_usd: 2.7 }), costing(2))
    .when(check(0.6 + 0.1 + 2 - 1e-15))
    .thenEvents(...STUCK));

test("the daily budget keeps the job for its machine, and needs no retry", () =>
  given(limit({ daily_cost_usd: 2 }), costing(2))
    .when(check(2))
    .thenEvents({ run_finished: { outcome: "stopped", limit: "daily" } }, "issue_released", "job_reserved"));

test("a grant replaces both limits, and adds to an unused one", async () => {
  const granted = [limit({ run_cost_usd: 1, issue_cost_usd: 1 }), costing(2), grant(3, 2)];
  await given(granted).when(check(4.99)).thenEvents();
  await given(granted)
    .when(check(5))
    .thenEvents(...STUCK);
  await given(granted)
    .when(grant(1, 2))
    .thenEvents({ budget_granted: { cost_limit_usd: 6 } });
});

test("a plain retry is refused only while the issue's limit is reached", async () => {
  await given(limit({ run_cost_usd: 2 }), costing(2), check(2))
    .when(grant(undefined, 2))
    .thenEvents();
  await given(limit({ issue_cost_usd: 2 }), costing(2), check(2))
    .when(grant(undefined, 2))
    .thenRefused("wrong_job_state", "--grant");
});

test.each([0, -1, Number.NaN])("the grant %d is refused", (usd) =>
  given(costing(1)).when(grant(usd, 1)).thenRefused("invalid_argument"),
);

test("an attempt that fails past the issue's limit is the last", async () => {
  const next = ({ runRows, fleet }) => decideNoMoreAttempts(runRows, { fleet, jobCostUsd: 2 });
  await given(limit({ issue_cost_usd: 2 }), costing(2), finished("failed"))
    .when(next)
    .thenEvents({ job_stuck: { stuck_on: "budget" } });
  await given(limit({ issue_cost_usd: 2 }), costing(2), finished("in_review"))
    .when(next)
    .thenEvents();
});

test("neither a heartbeat nor a run that is pushing is stopped", () => {
  const run = { input_tokens: 1, output_tokens: 1, cost_usd: 1, step: "review" };
  expect(spendsMore(run, { ...run, output_tokens: 2, step: "land" })).toBe(true);
  expect(spendsMore(run, run)).toBe(false);
  expect(spendsMore({ ...run, step: "land" }, { ...run, cost_usd: 2 })).toBe(false);
});

test("a grant never lowers the limit", () =>
  given(limit({ issue_cost_usd: 12 }), costing(1))
    .when(grant(3, 1))
    .thenEvents({ budget_granted: { cost_limit_usd: 15 } }));
