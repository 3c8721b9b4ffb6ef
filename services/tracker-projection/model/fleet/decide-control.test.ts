import { test } from "vitest";
import { RunnerOutage } from "../../../../libs/contracts/index.js";
import { given } from "../../../../test/tracker/given.js";
import { decideLimits, decidePause, decideResume } from "./decide-control.js";

const pause =
  (reason) =>
  ({ fleet }) =>
    decidePause(fleet, reason);
const resume =
  (runner) =>
  ({ fleet }) =>
    decideResume(fleet, runner);
const limit =
  (request) =>
  ({ fleet }) =>
    decideLimits(fleet, request);
const outage = { $case: "runner_failed", value: { outage: RunnerOutage.fromPartial({ runner: "codex" }) } };

test("a pause records who and why, and a second one changes nothing", async () => {
  await given()
    .when(pause("Release"))
    .thenState({ fleet: { pause: { by: "robin", reason: "Release" } } });
  await given(pause("Release")).when(pause("Other")).thenEvents();
  await given()
    .when(pause("x".repeat(1_001)))
    .thenRefused("too_large");
});

test("resuming one runner leaves the pause, and resuming all ends it", async () => {
  await given(pause(""), outage).when(resume("codex")).thenEvents("runner_resumed");
  await given(pause(""), outage).when(resume("")).thenEvents("runner_resumed", "fleet_resumed");
  await given().when(resume("")).thenEvents();
});

test("a limit that is left out stays, and 0 removes one", () =>
  given(limit({ max_running: 4, daily_tokens: 100 }))
    .when(limit({ daily_tokens: 0 }))
    .thenEvents({ fleet_limits_changed: { limits: { max_running: 4, daily_tokens: 0 } } }));

test("the same limits have no events", () =>
  given(limit({ max_running: 4 }))
    .when(limit({ max_running: 4 }))
    .thenEvents());

test.each([-1, Number.NaN, Number.POSITIVE_INFINITY])("the budget %d is refused", (daily_cost_usd) =>
  given().when(limit({ daily_cost_usd })).thenRefused("invalid_argument"),
);
