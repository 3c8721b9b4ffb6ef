import { expect, test } from "vitest";
import { created, finished, given, reported, started, wait } from "../../../../test/tracker/given.js";
import { decideLimits, decidePause } from "./decide-control.js";
import { heldBack, requireUnpaused } from "./limits.js";

const limit =
  (request) =>
  ({ fleet }) =>
    decideLimits(fleet, request);
const why = ({ fleet, now }) => heldBack(fleet, now);
const running = [created("t-1"), started()];
const DAY_MS = 86_400_000;

test("a budget that is spent stops new runs until midnight UTC", async () => {
  const spent = [limit({ daily_tokens: 100 }), running, reported({ input_tokens: 60, output_tokens: 40 })];
  await given(spent, wait(DAY_MS - 1))
    .when(why)
    .thenResult(expect.stringContaining("100 tokens is spent"));
  await given(spent, wait(DAY_MS)).when(why).thenResult("");
});

test("costs add up exactly", async () => {
  const first = [limit({ daily_cost_usd: 0.8 }), running, reported({ cost_usd: 0.7 }), finished("released")];
  await given(first).when(why).thenResult("");
  await given(first, started({ lease: "second" }), reported({ cost_usd: 0.1 }))
    .when(why)
    .thenResult(expect.stringContaining("$0.8 is spent"));
});

test("the cap counts the runs that are active", async () => {
  await given(limit({ max_running: 1 }), running)
    .when(why)
    .thenResult(expect.stringContaining("cap of 1"));
  await given(limit({ max_running: 1 }), running, finished("released"))
    .when(why)
    .thenResult("");
});

test("a pause stops runs and claims", async () => {
  const paused = ({ fleet }) => decidePause(fleet, "Release");
  await given(paused).when(why).thenResult(expect.stringContaining('paused by robin ("Release")'));
  await given(paused)
    .when(({ fleet }) => requireUnpaused(fleet))
    .thenRefused("paused");
});
