import { afterAll, expect, test, vi } from "vitest";
import { causeOf } from "../../services/runs/model/statistics/failure-cause.js";
import type { Rejection } from "../../services/worker/model/feedback-prompt.js";
import { failedOn } from "../../services/worker/model/rejection.js";
import type { Json } from "../support/call.js";
import { query } from "../support/query.js";
import { useStack } from "../support/stack.js";
import { fleetIn, sha } from "../tracker/fleet.js";

const stack = useStack();
afterAll(() => void vi.useRealTimers());

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
/** A Thursday, so that the week has a Monday and the start of a month in it. */
const START = Date.parse("2025-01-30T00:00:00Z");

test("a scripted week adds up, also after a rebuild", async () => {
  // The services run in this process, so their events get these times.
  vi.useFakeTimers({ toFake: ["Date"], now: START });
  const pass = (ms: number) => vi.setSystemTime(Date.now() + ms);
  const onDay = (day: number) => vi.setSystemTime(START + day * DAY);
  const repository = await stack.newRepository();
  const call = (method: string, request = {}) => stack.call(method, { ...repository, ...request });
  const fleet = fleetIn(stack, repository);
  const create = async (issue_type: string, more = {}) =>
    (await call("TrackerService/CreateIssue", { fields: { title: `The ${issue_type}`, issue_type }, ...more })).issue
      .id;
  /** `steps` are in minutes. */
  const run = async (runner: string, steps: Json, report: Json, outcome: string, more = {}) => {
    const started = await fleet.start({ runner, ttl: "10h" });
    for (const [step, minutes] of Object.entries<number>(steps)) {
      await started.report({ step });
      pass(minutes * MINUTE);
    }
    await started.finish(outcome, { report: { model: `${runner}-1`, ...report }, commit: sha("a"), ...more });
    return started;
  };
  const finding = (gate: string, severity: string, text: string) => ({ gate, severity, text });

  // Thursday: a bug fails on the cheap runner, and lands on the strong one. That makes its dependent ready.
  const epic = await create("epic");
  const bug = await create("bug", { labels: ["api", "web"], parent: epic });
  await create("task", { labels: ["web"], parent: epic, depends_on: [bug] });
  pass(30 * MINUTE);
  await run("cheap", { implement: 10, check: 2 }, { input_tokens: 1_000, cost_usd: 0.1 }, "failed", {
    summary: "The check failed: exit 1.",
  });
  pass(5 * MINUTE);
  const findings = [
    finding("standards", "MAJOR", "a"),
    finding("standards", "MINOR", "b"),
    finding("security", "MODERATE", "c"),
  ];
  await run(
    "strong",
    { implement: 20, review: 6, held: 3, queue: 1, land: 1 },
    { input_tokens: 3_000, output_tokens: 1_000, cost_usd: 2.2, findings },
    "landed",
  );

  // Saturday: the dependent is delivered to a branch, which is merged on Monday.
  onDay(2);
  const { issue } = await run(
    "cheap",
    { implement: 12 },
    { input_tokens: 500, cost_usd: 0.2, findings: findings.slice(1, 2) },
    "in_review",
  );
  onDay(4);
  await call("TrackerService/CloseIssue", { id: issue.id, reason: `Landed as ${sha("a")}` });

  // Tuesday: a runner without prices asks a question, and lands an hour later.
  onDay(5);
  const chore = await create("chore");
  await run("unpriced", { implement: 3 }, { input_tokens: 700 }, "needs_person", { summary: "Which?" });
  pass(HOUR);
  await fleet.call("AnswerQuestion", { id: chore, text: "That one." });
  await run("unpriced", { implement: 7 }, { input_tokens: 300 }, "landed");

  // Wednesday: a run is stopped at its limit, and reports a little more afterwards.
  onDay(6);
  await create("task");
  await fleet.call("UpdateFleetLimits", { run_cost_usd: 1 });
  const stopped = await fleet.start({ runner: "strong" });
  await stopped.report({ input_tokens: 400, cost_usd: 1.25 });
  await stopped.finish("released", { report: { model: "strong-1", input_tokens: 500, cost_usd: 1.5 } });

  const minutes = {
    waiting: 30 + (2 * 24 * 60 - 78),
    implement: 10 + 20 + 12 + 3 + 7,
    check: 2,
    review: 6,
    queue: 1,
    held: 3,
    land: 1,
    between: 5,
    person: 60,
    merge: 2 * 24 * 60 - 12,
  };
  const total = {
    ...{ name: "", title: "", runs: 6, failed_runs: 2, landed: 3, landed_at_first_attempt: 2 },
    ...{ tokens: 7_000, cost_usd: 4, unpriced_runs: 2, cost_usd_per_landed: 4 / 3, tokens_per_landed: 7_000 / 3 },
    ms_to_land: ((78 + (4 * 24 * 60 - 78) + 70) * MINUTE) / 3,
    phases: Object.entries(minutes).map(([phase, spent]) => ({ phase, ms: (spent * MINUTE) / 3 })),
    failures: [
      { cause: "budget", runs: 1 },
      { cause: "check", runs: 1 },
    ],
    findings: [
      { gate: "standards", runs: 2, major: 1, moderate: 0, minor: 2 },
      { gate: "security", runs: 1, major: 0, moderate: 1, minor: 0 },
    ],
  };
  // Each group's runs, landed changes, those at the first attempt, tokens and cost.
  const [cheap, strong, unpriced] = [
    [2, 1, 1, 1_500, 0.3],
    [2, 1, 0, 4_500, 3.7],
    [2, 1, 1, 1_000, undefined],
  ];
  const [ofBug, ofEpic, ofRest] = [
    [2, 1, 0, 5_000, 2.3],
    [3, 2, 1, 5_500, 2.5],
    [3, 1, 1, 1_500, 1.5],
  ];
  const expected: [Json, Json][] = [
    [{ by: "runner" }, { cheap, strong, unpriced }],
    [{ by: "model" }, { "cheap-1": cheap, "strong-1": strong, "unpriced-1": unpriced }],
    [{ by: "label" }, { api: ofBug, web: ofEpic, "": ofRest }],
    [{ by: "type" }, { bug: ofBug, task: [2, 1, 1, 1_000, 1.7], chore: unpriced }],
    [{ by: "epic" }, { [epic]: ofEpic, "": ofRest }],
    [{ by: "week" }, { "2025-01-27": [3, 1, 0, 5_500, 2.5], "2025-02-03": [3, 2, 2, 1_500, 1.5] }],
    [
      { by: "runner", since: "2025-01-30" },
      { cheap, strong, unpriced },
    ],
    [
      { by: "runner", since: "2025-01-31" },
      { cheap: [1, 1, 1, 500, 0.2], strong: [1, 0, 0, 500, 1.5], unpriced },
    ],
    [
      { by: "runner", since: "1d" },
      { strong: [1, 0, 0, 500, 1.5], unpriced },
    ],
  ];
  const read = (request = {}) => call("RunsService/GetStatistics", request);
  const expectSums = async () => {
    await expect.poll(read).toMatchObject({ catching_up: false });
    expect((await read()).total).toEqual(total);
    for (const [request, groups] of expected) {
      const sums = (await read(request)).groups.map((one) => [
        one.name,
        [one.runs, one.landed, one.landed_at_first_attempt, one.tokens, one.cost_usd],
      ]);
      expect(Object.fromEntries(sums), JSON.stringify(request)).toEqual(groups);
    }
  };
  await expectSums();
  await query(stack.databaseUrl("runs"), `update runs.sums set counts = '{"runs": 99}'`);
  expect((await read()).total.runs).toBe(99);
  await stack.call("AdminService/Rebuild");
  await expectSums();

  const first = await read({ by: "epic", limit: 1 });
  const second = await read({ by: "epic", limit: 1, page_token: first.next_page_token });
  expect(second).toMatchObject({ groups: [{ name: epic, title: "The epic" }], next_page_token: "" });
  for (const request of [{ by: "colour" }, { since: "2025" }])
    await expect(read(request)).rejects.toMatchObject({ reason: "invalid_argument" });

  const { stdout } = await stack.cli(["stats", "--by", "runner", "--repo", `${repository.owner}/${repository.name}`]);
  expect(stdout).toMatch(/At the first attempt +67% \(2 of 3\)/);
  expect(stdout).toMatch(/Cost +at least \$4\.00, with no price for 2 runs/);
  expect(stdout).toMatch(/unpriced +1 +100% \(1 of 1\) +0% \(0 of 2\) +unknown +unknown +1,000 +70 min/);
});

test.each<[Rejection, string]>([
  [{ kind: "check", failure: "exit 1", output: "", ignored: [] }, "check"],
  [{ kind: "findings", gates: [], isSmallFix: false }, "review"],
  [{ kind: "conflict", paths: ["a"] }, "conflict"],
  [{ kind: "secret", paths: ["a"] }, "forbidden"],
  [{ kind: "protected", paths: ["a"] }, "forbidden"],
])("the worker's words for %j are counted as %s", (rejection, cause) => {
  expect(causeOf(failedOn(rejection, "The agent was told, and changed nothing."), "implement")).toBe(cause);
});
