import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { operatorConfig } from "../../libs/server/config/operator-config.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import { trackerService } from "../../services/tracker-projection/service.js";
import { keepClearOfMidnight } from "../support/midnight.js";
import { useStack } from "../support/stack.js";
import { triageIn } from "../triage/triage.js";
import { fleetIn, sha } from "./fleet.js";
import { withSlowWrites } from "./slow-writes.js";
import { expectRefusal, idsOf, newTracker } from "./tracker.js";

const stack = useStack({ services: ["tracker-projection", "triage"] });
beforeEach(keepClearOfMidnight);

async function newFleet() {
  const tracker = await newTracker(stack);
  const triage = triageIn(stack, tracker.repository);
  await triage.call("UpdateTriageSettings", { settings: { trusted_actors: ["ann"] } });
  let count = 0;
  /** Tells triage of something that ann did on a thread, and gives the thread's id. */
  const notify = async (reason: string, number: number, { closed, ...more }: Record<string, unknown> = {}) => {
    const notification = { id: `n-${++count}`, reason, number, actor: "ann", title: `Thread ${number}`, ...more };
    return (await triage.call("SubmitNotification", { notification, closed })).triaged.thread_id;
  };
  const states = async () => (await triage.dispatches()).map(({ state, outcome }) => outcome || state);
  const stuckItems = async () => (await triage.inbox()).filter(({ kind }) => kind === "job");
  const cli = (...args: string[]) => stack.cli(args, { env: { MUSTER_REPO: tracker.fullName } });
  return { tracker, triage, fleet: fleetIn(stack, tracker.repository), notify, states, stuckItems, cli };
}

describe("the inbox", () => {
  const QUESTION = `Which store?\n\nA) PostgreSQL\nB) ${"A file. ".repeat(100)}The end.`;

  test("puts a question first and whole, then stuck work, then notices, and says nothing of claims", async () => {
    const { tracker, triage, fleet, notify, cli } = await newFleet();
    const { token } = await stack.newAccount(tracker.repository);
    for (const title of ["Ask", "Fail"]) await tracker.create(title);
    const asking = await fleet.start({}, { token });
    await asking.finish("needs_person", { summary: QUESTION, stuck_on: "question" });
    await (await fleet.start({ max_attempts: 1 }, { token })).finish("failed");
    await expect.poll(triage.inbox).toHaveLength(2);
    await notify("mention", 1);

    const summary = `${QUESTION}\n\n(\`muster answer ${asking.run.id} TEXT\` answers it.)`;
    expect(await triage.inbox()).toMatchObject([
      { title: "t-1 has a question: Ask", needs: "answer", run_id: asking.run.id, summary },
      { title: "t-2 is stuck: Fail", needs: "retry" },
      { kind: "notification" },
    ]);
    expect((await cli("inbox", "--repo", tracker.fullName)).stdout).toMatch(/\n {2}A\) PostgreSQL\n.*The\s+end\./s);

    await fleet.call("AnswerQuestion", { id: asking.run.id, text: "A" });
    const again = await fleet.start({}, { token });
    await again.finish("needs_person", { summary: "Which port?", stuck_on: "question" });
    const states = async () =>
      (await triage.call("ListInbox", { state: "all" })).items.flatMap(({ needs, state, run_id }) =>
        needs === "answer" ? [[run_id, state]] : [],
      );
    const expected = [
      [again.run.id, "unread"],
      [asking.run.id, "resolved"],
    ];
    await expect.poll(states).toEqual(expected);
    await stack.call("AdminService/Rebuild");
    expect(await states()).toEqual(expected);
  });

  test("resolves each item when its cause ends, and does not report a stop to whoever stopped it", async () => {
    const { tracker, triage, fleet } = await newFleet();
    const other = await stack.newAccount(tracker.repository, "maintain");
    const needs = async () => (await triage.inbox(other.token)).flatMap((item) => item.needs ?? []);
    const id = await tracker.create("Work");
    const approval = ["needs_person", { stuck_on: "approval", report: { awaits_approval: "d1" } }];
    const branch = ["in_review", { commit: sha("a"), branch: "muster/t-1" }];
    const noKey = ["rate_limited", { host: "h", runner_trouble: { runner: "r", kind: "no_access", reason: "401" } }];
    const cases = [
      ["approval", approval, () => fleet.call("ApproveChange", { id })],
      ["approval", approval, () => fleet.call("ReworkChange", { id, text: "Again" })],
      ["retry", ["needs_person"], () => fleet.call("RetryJob", { id })],
      ["resume", noKey, () => fleet.call("ResumeFleet")],
      ["merge", branch, () => fleet.call("ReworkChange", { id, text: "Again" })],
      ["merge", branch, () => tracker.call("CloseIssue", { id })],
    ];
    for (const [need, result, end] of cases) {
      await (await fleet.start()).finish(...result);
      await expect.poll(needs).toEqual([need]);
      await end();
      await expect.poll(needs).toEqual([]);
    }
    await fleet.call("StopJob", { id: await tracker.create("Wrong") });
    await expect.poll(needs).toEqual(["retry"]);
    await expect.poll(triage.inbox).toEqual([]);
  });
});

describe("a run on an issue", () => {
  test("is recorded, closes its issue with the commit, and wakes the worker that waits for a dependent", async () => {
    const { tracker, fleet, cli } = await newFleet();
    const first = await tracker.create("Add the table");
    const second = await tracker.create("Use the table", { depends_on: [first] });
    const { token, account } = await stack.newAccount(tracker.repository);
    const work = await fleet.start({ runner: "claude" }, { token, actor: "w1" });
    const narrow = { repositories: [tracker.fullName], role: "write", ttl: "1h" };
    const forAgent = await stack.call("AccessService/CreateToken", narrow, { token });
    await tracker.call("AddComment", { id: first, text: "Started." }, { token: forAgent.token });
    await expectRefusal(fleet.call("ResumeFleet", {}, { token }), "permission_denied");
    expect(work).toMatchObject({ issue: { id: first, status: "in_progress" }, dispatch: null, failed_run: null });
    const waiting = fleet.start();

    const finding = { gate: "code", severity: "MAJOR", text: "The index is missing" };
    await work.report({ model: "m1", session: "s1", input_tokens: 100, step: "review", findings: [finding] });
    await work.record(sha("a"));
    expect(await fleet.call("GetFleet")).toMatchObject({
      running: [{ id: work.run.id, step: "review" }],
      claims: [{ issue_id: first, account, agent: "w1", run_id: work.run.id }],
      spent_today: { tokens: 100 },
    });
    const report = { input_tokens: 150, output_tokens: 50, cost_usd: 0.25, verdict: "passed", findings: [finding] };
    const finished = await work.finish("landed", { report, log: `${"x".repeat(40_000)}the end` });
    expect(idsOf(finished.unblocked)).toEqual([second]);
    expect((await waiting).issue.id).toBe(second);
    expect(await tracker.issue(first)).toMatchObject({ close_reason: `Landed as ${sha("a")} on main.` });

    const { run } = await fleet.call("GetRun", { id: work.run.id });
    expect(run).toMatchObject({ ...report, outcome: "landed", runner: "claude", model: "m1", commit: sha("a") });
    expect(run.duration_ms).toBe(Date.parse(run.ended_at) - Date.parse(run.started_at));
    expect([run.log.length, run.log.slice(-7)]).toEqual([32_000, "the end"]);
    expect((await cli("why", first)).stdout).toMatch(
      /created it[\s\S]*claimed it[\s\S]*started the run[\s\S]*recorded the commit a{40}[\s\S]*closed it[\s\S]*MAJOR.*The index is missing/,
    );
    expect((await cli("runs", "--issue", first)).stdout).toMatch(/t-1.*implementer.*claude.*m1.*200.*\$0\.25.*landed/);
    expect((await cli("runs", run.id)).stdout).toContain("the end");
  });

  test("that fails backs off, tells the next what went wrong, and is stuck until one command sends it back", async () => {
    const { tracker, fleet, stuckItems, cli } = await newFleet();
    const id = await tracker.create("Hard");
    const first = await fleet.start({ back_off: "1h" });
    const { job, run } = await first.finish("failed", { summary: "The check failed", log: "1 test failed" });
    expect(Date.parse(job.retry_at) - Date.parse(run.ended_at)).toBe(3600_000);
    expect([await tracker.ready(), (await fleet.tryStart()).run]).toEqual([[], null]);
    await expectRefusal(tracker.call("ClaimWork", { id }), "issue_not_ready", `backs off until ${job.retry_at}`);
    await fleet.call("RetryJob", { id });

    const waits = [];
    for (const attempt of [1, 2, 3]) {
      const work = await fleet.start({ back_off: "100ms" });
      expect(work).toMatchObject({ run: { attempt }, job: { problem: "The check failed" } });
      expect(work.failed_run.log).toBe("1 test failed");
      const { job, run } = await work.finish("failed", { summary: "The check failed", log: "1 test failed" });
      waits.push(job.retry_at ? Date.parse(job.retry_at) - Date.parse(run.ended_at) : job.state);
    }
    expect(waits).toEqual([100, 200, "stuck"]);
    expect([await tracker.ready(), (await fleet.tryStart()).run]).toEqual([[], null]);
    await expect.poll(stuckItems).toMatchObject([
      {
        issue_id: id,
        log: "1 test failed",
        summary: "All 3 attempts failed. The check failed (`muster retry t-1` sends it back.)",
      },
    ]);
    expect((await cli("inbox", (await stuckItems())[0].id)).stdout).toContain("1 test failed");

    const waiting = fleet.start();
    expect((await cli("retry", id)).code).toBe(0);
    expect((await waiting).run).toMatchObject({ issue_id: id, attempt: 1 });
  });

  test("that meets a rate limit or is given back costs no attempt", async () => {
    const { tracker, fleet } = await newFleet();
    await tracker.create("Busy");
    const limited = await (await fleet.start({ max_attempts: 1 })).finish("rate_limited", { retry_after: "200ms" });
    expect(limited.job).toMatchObject({ state: "backing_off", failed_attempts: 0 });
    const second = await fleet.start({ max_attempts: 1 });
    expect(second.run.started_at >= limited.job.retry_at).toBe(true);
    await second.finish("released");
    const { job } = await (await fleet.start({ max_attempts: 9 })).finish("needs_person", { summary: "Which port?" });
    expect(job).toMatchObject({ state: "stuck", failed_attempts: 0, problem: "Which port?" });
  });

  test("whose lease runs out lands nothing, leaves its commits to the next, and still counts as spent", async () => {
    const { tracker, fleet } = await newFleet();
    const id = await tracker.create("Slow");
    const dead = await fleet.start({ max_attempts: 1, runner: "codex" });
    await dead.record(sha("a"));
    await dead.record(sha("b"));
    await dead.report({ session: "s1" });
    await tracker.call("RenewLease", { lease: dead.lease.id, ttl: "1s" });
    const next = await fleet.start();
    expect(next.job).toMatchObject({
      session: "s1",
      runner: "codex",
      commits: [{ commit: sha("a") }, { commit: sha("b") }],
    });
    await expectRefusal(dead.report(), "lease_lost");
    await expectRefusal(dead.record(sha("c")), "lease_lost");
    const late = await dead.finish("landed", { report: { output_tokens: 7, session: "stale" } });
    expect(late).toMatchObject({ lease_lost: true, run: { outcome: "expired" }, job: { session: "s1" } });
    expect((await tracker.issue(id)).status).toBe("in_progress");
    expect(await fleet.call("GetFleet")).toMatchObject({ spent_today: { tokens: 7 }, running: [{ id: next.run.id }] });
    await next.finish("landed", { commit: sha("a") });
    expect((await tracker.issue(id)).close_reason).toContain(sha("a"));
  });

  test("ends when a person takes its issue away, and closing a stuck issue settles its job", async () => {
    const { tracker, fleet } = await newFleet();
    const id = await tracker.create("Not needed");
    const work = await fleet.start();
    await tracker.call("ReleaseIssue", { id, force: true });
    await expectRefusal(work.record(sha("a")), "lease_lost");
    await (await fleet.start()).finish("needs_person");
    await tracker.call("CloseIssue", { id });
    expect((await fleet.call("ListJobs")).jobs).toEqual([]);
    await tracker.call("ReopenIssue", { id });
    expect([await tracker.ready(), await fleet.outcomes()]).toEqual([[id], ["revoked", "needs_person"]]);
  });

  test("is refused what makes no sense, and changes nothing then", async () => {
    const { tracker, fleet } = await newFleet();
    await tracker.create("Plain");
    for (const bad of [{ ttl: "0" }, { takes: ["everything"] }, { max_attempts: -1 }, { back_off: "soon" }])
      await expectRefusal(fleet.tryStart(bad), "invalid_argument");
    const work = await fleet.start();
    const head = await tracker.head();
    for (const outcome of ["done", "answered", "landed", "expired"])
      await expectRefusal(work.finish(outcome, { log: "text" }), "invalid_argument");
    await expectRefusal(work.record("HEAD"), "invalid_argument", "full hash");
    await expectRefusal(work.report({ cost_usd: -1 }), "invalid_argument");
    await expectRefusal(fleet.call("ReportRun", { lease: work.run.id }), "lease_lost");
    await expectRefusal(fleet.call("UpdateFleetLimits", { max_running: -1 }), "invalid_argument");
    await expectRefusal(fleet.call("RetryJob", { id: "t-9" }), "issue_not_found");
    expect(await tracker.head()).toBe(head);
  });

  test("whose pull request is closed unmerged goes to a person, even if that is heard of first", async () => {
    const { tracker, fleet, notify, stuckItems } = await newFleet();
    const id = await tracker.create("Unwanted");
    const work = await fleet.start();
    const thread_id = await notify("comment", 5, { is_pr: true, closed: true });
    await work.finish("in_review", { commit: sha("a"), pull_request: { thread_id, url: "http://forge.test/pulls/5" } });
    await expect.poll(stuckItems).toMatchObject([{ summary: expect.stringContaining("closed without being merged") }]);
    expect(await tracker.issue(id)).toMatchObject({ status: "open", ready: false });
    await fleet.call("RetryJob", { id });
    expect((await fleet.start()).job).toMatchObject({ pull_request: null, commits: [], in_review: false });
  });
});

describe("limits", () => {
  test("the cap holds among many workers and two replicas, and a run that ends lets one more start", async () => {
    const replica = await startService(trackerService, {
      settings: loadSettings({}),
      config: operatorConfig.parse({}),
      env: {},
      peers: ["triage"],
      databaseUrl: stack.databaseUrl("tracker-projection"),
      natsUrl: stack.natsUrl,
      logger: createLogger("error"),
    });
    onTestFinished(replica.stop);
    const { tracker, fleet, notify } = await newFleet();
    await tracker.call("CreateIssues", { issues: Array.from({ length: 10 }, () => ({ fields: { title: "Task" } })) });
    await notify("assigned", 1);
    await fleet.call("UpdateFleetLimits", { max_running: 3 });
    const answers = await Promise.all(Array.from({ length: 12 }, () => fleet.tryStart()));
    const started = answers.filter(({ run }) => run);
    expect(started.map(({ dispatch }) => Boolean(dispatch)).sort()).toEqual([false, false, true]);
    expect(answers.filter(({ held_back }) => held_back.includes("cap of 3"))).toHaveLength(9);
    const waiting = fleet.start();
    await fleet.call("FinishRun", { lease: started[0].lease.id, outcome: "released" });
    await waiting;
    expect((await fleet.call("GetFleet")).running).toHaveLength(3);
  });

  test.each([
    ["--daily-tokens", "1000", { input_tokens: 400, output_tokens: 100 }, "1,000 tokens"],
    ["--daily-cost", "0.8", { cost_usd: 0.4 }, "$0.8"],
  ])("%s stops the run that reaches it, and new ones", async (flag, limit, report, words) => {
    const { tracker, fleet, cli } = await newFleet();
    for (const title of ["One", "Two", "Three"]) await tracker.create(title);
    expect((await cli("fleet", flag, limit)).code).toBe(0);
    for (const isLast of [false, true]) {
      const work = await fleet.start();
      if (isLast) expect((await work.report(report)).run.outcome).toBe("stopped");
      else for (const _ of [1, 2]) expect((await work.report(report)).run.outcome).toBe("running");
    }
    expect(await fleet.tryStart()).toMatchObject({ run: null, held_back: expect.stringContaining(words) });
    const waiting = fleet.start();
    await fleet.call("UpdateFleetLimits", { daily_tokens: 0, daily_cost_usd: 0 });
    expect((await waiting).issue.title).toBe("Two");
  });

  test("a pause stops every new claim and no heartbeat, and resuming wakes those that wait", async () => {
    const { tracker, fleet, notify, cli } = await newFleet();
    for (const title of ["One", "Two"]) await tracker.create(title);
    const running = await fleet.start();
    expect((await cli("pause", "--reason", "Release day")).code).toBe(0);
    await notify("assigned", 1);
    const waiting = [fleet.start({ takes: ["implementer"] }), tracker.call("ClaimWork", { wait: "60s" })];
    await running.report();
    await expectRefusal(tracker.call("ClaimWork"), "paused", "Release day");
    expect(await fleet.tryStart()).toMatchObject({ run: null, held_back: expect.stringContaining("paused by admin") });
    expect((await cli("fleet")).stdout).toMatch(/paused by admin[\s\S]*t-1/);
    expect((await fleet.call("GetFleet")).claims).toHaveLength(1);
    expect((await cli("resume")).code).toBe(0);
    expect(await Promise.all(waiting)).toMatchObject([{ dispatch: { state: "running" } }, { issue: { title: "Two" } }]);
  });
});

describe("a run on a dispatch", () => {
  test("wakes a waiting worker, frees its thread when the worker dies, and keeps what arrives meanwhile", async () => {
    const { fleet, notify, states } = await newFleet();
    const waiting = fleet.start({ ttl: "1s" });
    const thread_id = await notify("assigned", 1);
    expect(await waiting).toMatchObject({ issue: null, run: { thread_id, title: "Thread 1" } });

    const second = await fleet.start();
    expect(second.dispatch).toMatchObject({ id: (await waiting).dispatch.id, state: "running" });
    await notify("author", 1);
    expect((await fleet.tryStart()).run).toBeNull();
    await second.finish("failed", { report: { session: "s1" } });

    const third = await fleet.start();
    expect(third.run).toMatchObject({ attempt: 2, causes: [{ reason: "assigned" }, { reason: "author" }] });
    expect(third.job.session).toBe("s1");
    await third.finish("answered");
    expect((await fleet.tryStart()).run).toBeNull();
    await expect.poll(states).toEqual(["failed", "succeeded"]);
    expect(await fleet.outcomes({ job_id: thread_id })).toEqual(["expired", "failed", "answered"]);
  });

  test("that is stuck waits for a person's command or their next word, and a cancelled one is revoked", async () => {
    const { fleet, triage, notify, states, stuckItems } = await newFleet();
    const thread_id = await notify("assigned", 1);
    for (const sendBack of [() => fleet.call("RetryJob", { id: thread_id }), () => notify("assigned", 1)]) {
      await (await fleet.start({ max_attempts: 1 })).finish("failed");
      await expect.poll(states).toEqual(["waiting"]);
      expect((await fleet.tryStart()).run).toBeNull();
      await sendBack();
    }
    const work = await fleet.start();
    const resolved = async () => (await triage.call("ListInbox", { state: "resolved" })).items;
    await expect.poll(resolved).toMatchObject([{ job_id: thread_id }, { job_id: thread_id }]);
    expect(await stuckItems()).toEqual([]);
    await triage.call("CancelDispatch", { id: work.dispatch.id });
    await expect.poll(fleet.outcomes).toEqual(["failed", "failed", "revoked"]);
    await expectRefusal(work.report(), "lease_lost");
  });

  test("stays stuck when its thread and its pull request both have a dispatch that waits", async () => {
    const { fleet, notify, states } = await newFleet();
    await notify("assigned", 1);
    const thread_id = await notify("comment", 7, { is_pr: true });
    const pull_request = { thread_id, url: "http://forge.test/pulls/7" };
    await (await fleet.start()).finish("in_review", { commit: sha("a"), pull_request });
    await notify("assigned", 1);
    await notify("review_feedback", 7, { is_pr: true });
    for (const _ of [1, 2]) await (await fleet.start()).finish("needs_person");
    await expect.poll(states).toEqual(["succeeded", "waiting", "waiting"]);
    expect((await fleet.tryStart()).run).toBeNull();

    await notify("review_feedback", 7, { is_pr: true });
    expect((await fleet.start()).run).toMatchObject({ thread_id, attempt: 1 });
  });

  test("keeps its lease through a long import, as one that holds an issue does", async () => {
    const { tracker, fleet, notify } = await newFleet();
    await tracker.create("Held");
    await notify("assigned", 1);
    const started = [await fleet.start(), await fleet.start()];
    await withSlowWrites(stack, () => tracker.import([{ id: "a-1", title: "Imported" }]));
    const { running } = await fleet.call("GetFleet");
    const gains = started.map(({ run }, index) => Date.parse(running[index].expires_at) - Date.parse(run.expires_at));
    expect(gains[0]).toBeGreaterThan(0);
    expect(gains[1]).toBe(gains[0]);
  });

  test("on an issue's pull request is that issue's job, and leaves it waiting however it ends", async () => {
    const { tracker, fleet, notify } = await newFleet();
    const id = await tracker.create("Add search");
    await tracker.create("Announce it", { depends_on: [id] });
    const thread_id = await notify("comment", 7, { is_pr: true });
    const pull_request = { thread_id, url: "http://forge.test/pulls/7" };
    const first = await fleet.start();
    await first.record(sha("a"), "muster/t-1");
    await first.finish("in_review", { pull_request, report: { session: "s1" } });

    await notify("review_requested", 7, { is_pr: true });
    expect((await fleet.tryStart({ takes: ["issue", "implementer"] })).run).toBeNull();
    await (await fleet.start()).finish("answered", { report: { session: "the reviewer's" } });
    await notify("review_feedback", 7, { is_pr: true });
    const second = await fleet.start({ ttl: "1s" });
    expect(second).toMatchObject({ issue: { id }, job: { session: "s1", branch: "muster/t-1", pull_request } });
    await (await fleet.start()).finish("in_review", { commit: sha("b"), branch: "muster/t-1" });
    expect([(await tracker.issue(id)).status, await tracker.ready()]).toEqual(["in_review", []]);
    expect((await fleet.call("ListJobs", { state: "in_review" })).jobs).toMatchObject([{ id, pull_request }]);

    const { runs } = await tracker.call("ExplainIssue", { id });
    expect(runs.map(({ outcome }) => outcome)).toEqual(["in_review", "answered", "expired", "in_review"]);
    expect(runs[3].causes).toMatchObject([{ reason: "review_feedback", notification_id: "n-3" }]);
    const page = await fleet.call("ListRuns", { limit: 3 });
    expect(await fleet.outcomes({ page_token: page.next_page_token })).toEqual(["in_review"]);
  });
});

test("a rebuild gives the same runs, jobs, dispatches and readiness", async () => {
  const { tracker, triage, fleet, notify, states } = await newFleet();
  for (const title of ["Lands", "Sticks", "Runs"]) await tracker.create(title);
  await (await fleet.start()).finish("landed", { commit: sha("a"), report: { cost_usd: 0.1 } });
  await (await fleet.start({ max_attempts: 1 })).finish("failed");
  await (await fleet.start()).report({ input_tokens: 5 });
  await notify("assigned", 1);
  await (await fleet.start()).finish("failed");
  await fleet.call("PauseFleet");
  await expect.poll(states).toEqual(["waiting"]);
  const read = () =>
    Promise.all([
      ...["ListRuns", "ListJobs", "GetFleet"].map((method) => fleet.call(method)),
      tracker.call("ListIssues"),
      triage.dispatches(),
    ]);
  const before = await read();
  await stack.call("AdminService/Rebuild");
  expect(await read()).toEqual(before);
});
