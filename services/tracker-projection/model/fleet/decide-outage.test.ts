import { expect, test } from "vitest";
import { decideOutages, decideResumeRunners, evolveOutages, heldBackByOutage } from "./decide-outage.js";

const MINUTE = 60_000;

/** A repository's outages, and a clock. */
function fleet() {
  let [outages, now] = [[], 0];
  const apply = (events) => {
    outages = events.reduce(evolveOutages, outages);
    return events.map(({ $case }) => $case);
  };
  const finish = (report, startedAt = now) => {
    const run = { runner: "default", started_at: new Date(startedAt).toISOString() };
    now += 1;
    const given = { host: "a", working_runners: [], ...report };
    const { events, jobWaitMs } = decideOutages(outages, { run, back_off_ms: 10_000 }, given, now);
    return { events: apply(events), jobWaitMs };
  };
  return {
    finish,
    fail: (kind, { retry_after = "", runner = "default", startedAt = now, ...report } = {}) =>
      finish({ runner_trouble: { runner, kind, reason: "Why", retry_after }, ...report }, startedAt),
    resume: (runner) => apply(decideResumeRunners(outages, runner)),
    wait(ms) {
      now += ms;
    },
    isHeld: (host = "a", runner = "default") => heldBackByOutage(outages, { host, runner }, now) !== "",
  };
}

test("passing trouble waits longer each time, and the fifth in a row stops the runner", () => {
  const { fail } = fleet();
  expect([1, 2, 3, 4].map(() => fail("unavailable").jobWaitMs / MINUTE)).toEqual([1, 2, 4, 8]);
  expect(fail("rate_limited")).toEqual({ events: ["runner_failed", "runner_stopped"], jobWaitMs: 0 });
  expect(fail("rate_limited").events).toEqual(["runner_failed"]);
});

test("it waits as long as the provider says, and runs that failed together count once", () => {
  const { fail } = fleet();
  expect(fail("rate_limited", { retry_after: "10m" }).jobWaitMs).toBe(10 * MINUTE);
  expect(fail("rate_limited", { startedAt: 0 }).jobWaitMs).toBe(MINUTE);
});

test("lasting trouble holds back one machine until the next try, and a person is told once", () => {
  const { fail, wait, isHeld } = fleet();
  expect(fail("no_access").events).toEqual(["runner_failed", "runner_stopped"]);
  expect([isHeld("a"), isHeld("b"), isHeld("a", "other")]).toEqual([true, false, false]);
  expect(fail("no_access", { host: "b" }).events).toEqual(["runner_failed"]);
  wait(15 * MINUTE);
  expect(isHeld()).toBe(false);
  expect(fail("no_access").events).toEqual(["runner_failed"]);
});

test("a machine that is gone does not keep a later stop quiet", () => {
  const { fail, wait } = fleet();
  fail("no_quota");
  wait(120 * MINUTE);
  expect(fail("no_quota", { host: "b" }).events).toContain("runner_stopped");
});

test("a quota is tried again when the provider says that it is back", () => {
  const { fail, wait, isHeld } = fleet();
  fail("no_quota", { retry_after: "3h" });
  wait(179 * MINUTE);
  expect(isHeld()).toBe(true);
  wait(MINUTE);
  expect(isHeld()).toBe(false);
});

test("only a later answer on the same machine ends an outage", () => {
  const { fail, finish } = fleet();
  fail("no_quota");
  const working_runners = ["default"];
  expect(
    [finish({ working_runners }, 0), finish({ working_runners, host: "b" }), finish({})].flatMap(
      ({ events }) => events,
    ),
  ).toEqual([]);
  expect(finish({ working_runners }).events).toEqual(["runner_resumed"]);
});

test("a gate's runner holds back the workers that need it, until a person resumes it", () => {
  const { fail, resume, isHeld } = fleet();
  fail("no_access", { runner: "reviewer", working_runners: ["default"] });
  expect([resume("other"), isHeld(), resume("reviewer"), isHeld()]).toEqual([[], true, ["runner_resumed"], false]);
});

test("a runner that answers and then fails in the same run waits longer each time, and is stopped once", () => {
  const { fail, wait } = fleet();
  const answerAndFail = () => fail("rate_limited", { working_runners: ["default"] });
  expect([1, 2, 3, 4].map(() => answerAndFail().jobWaitMs / MINUTE)).toEqual([1, 2, 4, 8]);
  expect(answerAndFail().events).toEqual(["runner_failed", "runner_stopped"]);
  wait(15 * MINUTE);
  expect(answerAndFail().events).toEqual(["runner_failed"]);
});
