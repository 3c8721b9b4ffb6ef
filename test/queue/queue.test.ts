import { describe, expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { SLOW } from "../worker/project.js";
import { newFleet } from "./fleet.js";

const stack = useStack();
const TIME = { timeout: 300_000 };
const P = (priority: string) => ({ fields: { title: "Urgent", priority } });

/** Adds an issue, and waits until its change is in the queue. */
async function enqueue(fleet, more = {}) {
  const id = await fleet.add("Add a file", more);
  await expect.poll(async () => (await fleet.line()).join(), SLOW).toContain(`${id} `);
}

describe("changes in the queue", () => {
  test("are checked at once, each on top of those ahead, on any machine, and hold no agent's place", TIME, async () => {
    const fleet = await newFleet(stack);
    await fleet.call("FleetService/UpdateFleetLimits", { max_running: 1 });
    fleet.hold("check");
    await fleet.startInOwnClone(["--concurrency", "2"], { filter: { label: "here" } });
    await fleet.startInOwnClone([], { filter: { label: "there" } });
    for (const label of ["here", "there", "here"]) await enqueue(fleet, { labels: [label] });
    await fleet.lineBecomes("t-1 checking", "t-2 checking on t-1", "t-3 checking on t-2");
    await expect.poll(() => fleet.checks().length, SLOW).toBe(3);
    expect(await fleet.landed()).toEqual([]);

    fleet.letGo("check");
    await fleet.lands("t-1", "t-2", "t-3");
    const trees = await fleet.git("-C", fleet.origin, "log", "--format=%T", `${fleet.start}..main`);
    expect(
      fleet
        .checks()
        .map(({ tree }) => tree)
        .sort(),
    ).toEqual(trees.split("\n").sort());
    await expect.poll(fleet.departures).toEqual(["t-1 landed", "t-2 landed", "t-3 landed"]);
  });

  test("go on without one that fails, and are not blamed for it", TIME, async () => {
    const plan = { "t-1": [{ write: { broken: "" } }, { sh: "rm broken; touch t-1.txt" }] };
    const fleet = await newFleet(stack, { plan });
    fleet.hold("t-0.txt");
    await fleet.pushOther({ "t-0.txt": "" });
    await fleet.startWorker(["--concurrency", "2"]);
    await enqueue(fleet);
    await enqueue(fleet);
    await fleet.lineBecomes("t-1 checking", "t-2 checking on t-1");
    fleet.letGo("t-0.txt");
    await expect.poll(async () => (await fleet.landed()).sort(), SLOW).toEqual(["t-1", "t-2"]);
    expect(fleet.checks().map(({ files }) => files)).toContainEqual(["broken", "t-0.txt", "t-2.txt"]);
    expect([fleet.turnsOf("t-1").length, fleet.turnsOf("t-2").length]).toEqual([2, 1]);
    expect((await fleet.state()).departures.at(-1)).toMatchObject({
      job_id: "t-1",
      reason: "check_failed",
      detail: expect.stringContaining("broken is there"),
    });
  });

  test("that fail or conflict only with one ahead go back once it has landed, and hear of it", TIME, async () => {
    const notes = (first: string, last: string) => `${first}\n${"-\n".repeat(9)}${last}\n`;
    const plan = {
      "t-1": [
        { write: { "1.left": "", "notes.txt": notes("A", "z"), "shared.txt": "a\n" }, text: "INTENT: Turn left" },
      ],
      "t-2": [{ write: { "1.right": "", "notes.txt": notes("a", "Z") } }, { sh: "rm 1.right" }],
      "t-3": [{ write: { "shared.txt": "c\n" } }, { write: { "shared.txt": "a and c\n" } }],
    };
    const fleet = await newFleet(stack, { plan });
    await fleet.pushOther({ "notes.txt": notes("a", "z") });
    fleet.hold("check");
    await fleet.startWorker(["--concurrency", "3"]);
    for (const _ of [1, 2, 3]) await enqueue(fleet);
    await fleet.lineBecomes("t-1 checking", "t-2 checking on t-1", "t-3 conflict on t-2");
    expect(fleet.calls("implement")).toHaveLength(3);

    fleet.letGo("check");
    await expect.poll(async () => (await fleet.landed()).sort(), SLOW).toEqual(["t-1", "t-2", "t-3"]);
    const [first, second] = fleet.turnsOf("t-2");
    expect(second.session).toBe(first.gave);
    expect(second.prompt).toMatch(
      /1\.left has met its pair.*have landed.* Turn left\n.*both touched.*>\nnotes\.txt\n</s,
    );
    expect(fleet.turnsOf("t-3")[1].prompt).toMatch(/merge conflict.* Turn left\n.*both touched.*>\nshared\.txt\n</s);
    expect([await fleet.onMain("notes.txt"), await fleet.onMain("shared.txt")]).toEqual([
      notes("A", "Z").trim(),
      "a and c",
    ]);
  });

  test("go by impact and then by age, and a person can move one, take one out or steer one", TIME, async () => {
    const fleet = await newFleet(stack);
    fleet.hold("check");
    await fleet.startWorker(["--concurrency", "2"]);
    for (const more of [P("3"), P("3"), P("3"), P("1")]) await enqueue(fleet, more);
    // This one is urgent only because of what waits for it.
    await fleet.call("TrackerService/CreateIssues", {
      issues: [
        { key: "blocker", ...P("4") },
        { key: "waiter", fields: { title: "Waits", priority: "0", assignee: "somebody" }, depends_on: ["blocker"] },
      ],
    });
    const order = async () => (await fleet.line()).map((change) => change.split(" ")[0]);
    await expect.poll(order, SLOW).toEqual(["t-1", "t-5", "t-4", "t-2", "t-3"]);

    await fleet.call("MergeQueueService/MoveToFront", { id: "t-3" });
    const { token } = await stack.newAccount(fleet.repository);
    await expect(
      stack.call("MergeQueueService/RemoveFromQueue", { ...fleet.repository, id: "t-2" }, { token }),
    ).rejects.toMatchObject({ reason: "permission_denied" });
    await fleet.call("MergeQueueService/RemoveFromQueue", { id: "t-2", reason: "Not this week" });
    await expect.poll(() => fleet.outcomes("t-2"), SLOW).toEqual(["stopped"]);
    expect((await fleet.runs("t-2"))[0].summary).toMatch(/Not this week/);
    await fleet.call("FleetService/SteerRun", { id: "t-4", text: "Mind the colour." });
    await expect.poll(() => fleet.turnsOf("t-4")[1]?.prompt, SLOW).toContain("Mind the colour.");
    await expect.poll(order, SLOW).toEqual(["t-3", "t-1", "t-5", "t-4"]);

    await fleet.call("TrackerService/CloseIssue", { id: "t-6" });
    fleet.letGo("check");
    await fleet.lands("t-3", "t-1", "t-5", "t-4");
    await fleet.call("FleetService/RetryJob", { id: "t-2" });
    await fleet.lands("t-3", "t-1", "t-5", "t-4", "t-2");
    expect(fleet.turnsOf("t-2")).toHaveLength(1);
  });

  test("stay out once taken out, also if their worker is dead, and wait for a new blocker", TIME, async () => {
    const fleet = await newFleet(stack, { worker: { filter: { priority: "2" } } });
    fleet.hold("check");
    const worker = await fleet.startWorker();
    await enqueue(fleet);
    worker.child.kill("SIGKILL");
    await fleet.call("MergeQueueService/RemoveFromQueue", { id: "t-1" });
    await fleet.startWorker();
    await enqueue(fleet);
    await fleet.add("Comes first", P("3"));
    await fleet.call("TrackerService/AddEdge", { from: "t-2", to: "t-3" });
    fleet.letGo("check");
    await expect.poll(fleet.departures, SLOW).toEqual(["t-1 removed", "t-2 blocked"]);
    await expect.poll(() => fleet.outcomes("t-2"), SLOW).toEqual(["released"]);
    expect(await fleet.landed()).toEqual([]);

    await fleet.call("TrackerService/CloseIssue", { id: "t-3" });
    await fleet.lands("t-2");
    expect([await fleet.outcomes("t-1"), fleet.turnsOf("t-2").length]).toEqual([["stopped"], 1]);
  });

  test("get a second try if that is set, and the tree is then recorded as flaky", async () => {
    const fleet = await newFleet(stack, {
      worker: { second_try: true },
      plan: { implement: [{ write: { flaky: "" } }] },
    });
    await fleet.add();
    expect((await fleet.once()).outcome).toBe("landed");
    const tree = await fleet.git("-C", fleet.origin, "rev-parse", "main^{tree}");
    expect(fleet.checks().map((check) => check.tree)).toEqual([tree, tree]);
    expect((await fleet.state()).flaky).toMatchObject([{ tree, job_id: "t-1" }]);
    expect(fleet.turnsOf("t-1")).toHaveLength(1);
  });
});

describe("a red main", () => {
  const NOT_THE_REPAIR = { priority: "2" };
  const issuesOf = async (fleet) => (await fleet.call("TrackerService/ListIssues")).issues.map(({ id }) => id).sort();
  const alerts = async (fleet) =>
    (await fleet.call("TriageService/ListInbox")).items.filter(({ kind }) => kind === "base");
  const heldJobs = async (fleet) => (await fleet.state()).queues[0]?.red?.held_jobs.toSorted();

  test.each([
    ["without gates", {}],
    ["with a gate", { standards: {} }],
  ])("gives one issue and no wasted turn, and its repair lands first, %s", TIME, async (_name, gates) => {
    const plan = { "t-4": [{ write: { "not-enough.txt": "" } }, { sh: "rm broken" }] };
    const fleet = await newFleet(stack, { gates, plan, worker: { filter: { label: "agent" } } });
    await fleet.pushOther({ broken: "" });
    const red = await fleet.git("rev-parse", "HEAD");
    for (const title of ["One", "Two", "Three"]) await fleet.add(title, { labels: ["agent"] });
    fleet.hold("check");
    fleet.hold("not-enough.txt");
    await fleet.startWorker(["--concurrency", "3"]);
    await expect.poll(() => fleet.checks().length, SLOW).toBe(3);
    fleet.letGo("check");

    await expect.poll(() => heldJobs(fleet), SLOW).toEqual(["t-1", "t-2", "t-3"]);
    expect(await fleet.issue("t-4")).toMatchObject({
      priority: "0",
      description: expect.stringMatching(new RegExp(`${red}.*broken is there`, "s")),
    });
    const { history } = await fleet.call("TrackerService/ListHistory", { id: "t-4" });
    expect(history.map(({ summary }) => summary)).toContain("muster created it.");
    await expect.poll(() => alerts(fleet), SLOW).toMatchObject([{ issue_id: "t-4", needs: "repair" }]);
    fleet.letGo("not-enough.txt");

    await expect.poll(async () => (await fleet.landed()).length, SLOW).toBe(4);
    expect((await fleet.landed())[0]).toBe("t-4");
    await expect.poll(fleet.outcomes, SLOW).toEqual(Array(4).fill("landed"));
    expect(
      fleet
        .calls("implement")
        .map(({ issue }) => issue)
        .sort(),
    ).toEqual(["t-1", "t-2", "t-3", "t-4", "t-4"]);
    expect(fleet.checks().filter(({ files }) => files.join() === "broken")).toHaveLength(1);
    expect(await issuesOf(fleet)).toEqual(["t-1", "t-2", "t-3", "t-4"]);
    await expect.poll(() => alerts(fleet), SLOW).toEqual([]);
  });

  test("holds a branch too, which goes on by itself when somebody pushes the repair", TIME, async () => {
    const fleet = await newFleet(stack, { worker: { land: "branch", filter: NOT_THE_REPAIR } });
    await fleet.pushOther({ broken: "" });
    await fleet.add();
    await fleet.startWorker();
    await expect.poll(() => heldJobs(fleet), SLOW).toEqual(["t-1"]);
    await fleet.pushOther({ "still.txt": "" });
    const newer = await fleet.git("rev-parse", "HEAD");
    await expect.poll(async () => (await fleet.state()).queues[0].red.commit, SLOW).toBe(newer);

    await fleet.pushOther({ broken: null });
    await expect.poll(fleet.outcomes, SLOW).toEqual(["in_review"]);
    await expect.poll(async () => (await fleet.issue("t-2")).status, SLOW).toBe("closed");
    expect([fleet.calls("implement").length, await issuesOf(fleet)]).toEqual([1, ["t-1", "t-2"]]);
  });

  test("that fails `setup` costs no attempt, and an agent can repair it whatever the filter's type", TIME, async () => {
    const worker = { setup: ["sh", "-c", "test ! -e bad-lock"], filter: { type: "task" }, protected: [] };
    const fleet = await newFleet(stack, { worker, plan: { "t-2": [{ sh: "rm bad-lock" }] } });
    await fleet.pushOther({ "bad-lock": "" });
    await fleet.add();
    await fleet.startWorker();
    await fleet.lands("t-2", "t-1");
    await expect.poll(async () => (await fleet.outcomes("t-1")).sort(), SLOW).toEqual(["landed", "released"]);
    expect(fleet.calls("implement")).toHaveLength(2);
  });

  test.each([
    ["tries something else", { write: { "guess.txt": "" } }],
    ["changes nothing", { sh: "true" }],
  ])("is noticed when an outage begins after a landing, and the agent %s", TIME, async (_name, second) => {
    const plan = { "t-2": [{ write: { "two.txt": "" } }, second] };
    const fleet = await newFleet(stack, { plan, worker: { filter: NOT_THE_REPAIR } });
    await fleet.add();
    await fleet.startWorker();
    await fleet.lands("t-1");
    fleet.setOutage(true);
    await fleet.add();
    await expect.poll(() => heldJobs(fleet), SLOW).toEqual(["t-2"]);
    expect([fleet.turnsOf("t-2").length, await fleet.outcomes("t-2")]).toEqual([2, ["running"]]);

    // The issue is closed by mistake, so the next commit that fails gets a new one.
    await fleet.call("TrackerService/CloseIssue", { id: "t-3" });
    await fleet.git("pull", "-q", "--ff-only", "origin", "main");
    await fleet.pushOther({ "other.txt": "" });
    await expect.poll(async () => (await fleet.state()).queues[0].red.issue_id, SLOW).toBe("t-4");
  });

  test("that an outage caused ends with a recheck, and `--once` returns with the work kept", TIME, async () => {
    const fleet = await newFleet(stack, { worker: { max_attempts: 1, filter: NOT_THE_REPAIR } });
    fleet.setOutage(true);
    await fleet.add();
    expect(await fleet.once()).toMatchObject({ outcome: "rate_limited", summary: expect.stringContaining("(t-2)") });
    await fleet.startWorker();
    await expect.poll(() => heldJobs(fleet), SLOW).toEqual(["t-1"]);

    fleet.setOutage(false);
    expect(await fleet.call("MergeQueueService/RecheckBase")).toEqual({ branches: ["main"] });
    await fleet.lands("t-1");
    await expect.poll(async () => (await fleet.issue("t-2")).status, SLOW).toBe("closed");
    expect(fleet.calls("implement")).toHaveLength(1);
  });
});
