import { describe, expect, test } from "vitest";
import type { Json } from "../support/call.js";
import { useStack } from "../support/stack.js";
import { fleetIn, sha } from "./fleet.js";
import { expectRefusal, idsOf, newTracker } from "./tracker.js";

const stack = useStack();
const ANYTHING = { delivers: ["change", "plan", "report"] };

const child = (key: string, more: Json = {}, fields: Json = {}) => ({
  key,
  fields: { title: `Build ${key}`, acceptance_criteria: "It works", ...fields },
  ...more,
});
const ISSUES = [child("api"), child("form", { depends_on: ["api"] })];

async function setUp() {
  const tracker = await newTracker(stack);
  const fleet = fleetIn(stack, tracker.repository);
  return {
    ...tracker,
    fleet,
    all: async () => idsOf((await tracker.call("ListIssues")).issues).sort(),
    waiting: async (): Promise<Json[]> =>
      (await stack.call("TriageService/ListInbox", tracker.repository)).items.flatMap(({ needs, issue_id, state }) =>
        needs && state !== "resolved" ? [[needs, issue_id]] : [],
      ),
    async propose(issues = ISSUES): Promise<Json> {
      await (await fleet.start(ANYTHING)).finish("planned", { plan: { issues }, summary: "Two steps." });
      return fleet.call("GetPlan", { id: "t-1" });
    },
  };
}

describe("a plan", () => {
  test("creates nothing until it is approved, and then all of it once, however many approve", async () => {
    const t = await setUp();
    await t.create("Checkout", { deliver: " Plan", priority: "1" });
    expect(await t.propose()).toMatchObject({
      state: "waiting",
      summary: "Two steps.",
      edges: [{ from: "form", to: "api" }],
    });
    expect([await t.all(), await t.ready()]).toEqual([["t-1"], []]);
    await expect.poll(t.waiting).toEqual([["plan", "t-1"]]);
    expect((await t.call("ExplainIssue", { id: "t-1" })).reasons).toEqual([
      expect.stringContaining("muster proposal t-1"),
    ]);
    await expectRefusal(t.update("t-1", { deliver: "change" }), "wrong_job_state", "a plan that waits");

    const approve = (request_id: string) => t.fleet.call("ApproveChange", { id: "t-1", request_id });
    const results = await Promise.allSettled(["a", "b", "c", "d"].map(approve));
    const refusals = results.flatMap((result) => (result.status === "rejected" ? result.reason.message : []));
    expect(refusals).toEqual(Array(3).fill(expect.stringContaining("approved already")));
    const retried = await approve("abcd"[results.findIndex(({ status }) => status === "fulfilled")]);
    expect(retried.created).toMatchObject([
      { id: "t-2", priority: "1", ready: true },
      { id: "t-3", ready: false },
    ]);
    expect(await t.all()).toEqual(["t-1", "t-2", "t-3"]);
    expect(await t.call("GetIssue", { id: "t-1" })).toMatchObject({ is_epic: true, subtask_total: 2 });
    await expect.poll(t.waiting).toEqual([]);
    expect((await t.fleet.start(ANYTHING)).issue.id).toBe("t-2");
    expect((await t.fleet.tryStart(ANYTHING)).run).toBeNull();
  });

  test("is checked for every kind of fault, and the check stores nothing", async () => {
    const t = await setUp();
    await t.create("Checkout", { deliver: "plan" });
    await t.create("Launch", { depends_on: ["t-1"] });
    await t.create("An earlier child", { parent: "t-1" });
    const head = await t.head();
    const cases: [Json[], ...string[]][] = [
      [ISSUES],
      [[], "has no issues"],
      [[child("a", {}, { acceptance_criteria: " " }), child("b", {}, { priority: "9" })], "no acceptance", "priority"],
      [[child("a"), child("a", {}, { title: "build  A" })], "same key", "same title"],
      [[child("a", { parent: "t-2" }, { status: "closed" })], "not open work", "not a key of this plan"],
      [[child("a", {}, { issue_type: "epic" })], "epic without children"],
      [[child("a", { depends_on: ["b"] }), child("b", { depends_on: ["a"] })], "cycle (b -> a -> b)"],
      [[child("a", { depends_on: ["t-1"] })], "cycle"],
      [[child("a", { depends_on: ["t-2"] })], "cycle"],
      [
        [child("e"), child("a", { parent: "e", depends_on: ["b"] }), child("b", { depends_on: ["e"] })],
        '"e" closes only',
      ],
      [[child("e"), child("a", { parent: "e", depends_on: ["t-3"] }), child("b", { depends_on: ["e"] })]],
      [[child("a", { depends_on: ["t-4"] })], "t-4"],
    ];
    for (const [issues, ...words] of cases) {
      const { faults } = await t.fleet.call("CheckPlan", { id: "t-1", issues });
      expect(faults).toEqual(words.map((word) => expect.stringContaining(word)));
    }
    expect(await t.head()).toBe(head);
  });

  test("can be edited, but neither an edit nor an approval acts on a version that was not seen", async () => {
    const t = await setUp();
    await t.create("Checkout", { deliver: "plan" });
    await t.create("Get a merchant account");
    const { digest } = await t.propose();
    const edit = (issues: Json[], seen = digest) => t.fleet.call("EditPlan", { id: "t-1", issues, digest: seen });
    await expectRefusal(edit([child("a", { depends_on: ["a"] })]), "invalid_argument", "cycle");
    const edited = await edit([child("api"), child("docs", { depends_on: ["t-2"] })]);
    await expectRefusal(edit(ISSUES), "version_conflict");
    await expectRefusal(t.fleet.call("ApproveChange", { id: "t-1", digest }), "version_conflict");

    await t.call("DeleteIssue", { id: "t-2" });
    await expectRefusal(t.fleet.call("ApproveChange", { id: "t-1" }), "issue_not_found", '"docs"');
    expect(await t.all()).toEqual(["t-1"]);
    await edit([child("docs")], edited.digest);
    expect((await t.fleet.call("ApproveChange", { id: "t-1" })).created).toMatchObject([{ title: "Build docs" }]);
    await expectRefusal(edit(ISSUES, ""), "wrong_job_state", "approved already");
  });

  test.each([
    ["FleetService/ReworkChange", { text: "Smaller" }],
    ["FleetService/RetryJob", {}],
    ["FleetService/StopJob", {}],
    ["TrackerService/CloseIssue", {}],
  ])("cannot be approved after %s", async (method, request) => {
    const t = await setUp();
    await t.create("Checkout", { deliver: "plan" });
    await t.propose();
    await stack.call(method, { ...t.repository, id: "t-1", ...request });
    await expectRefusal(t.fleet.call("ApproveChange", { id: "t-1" }), "wrong_job_state", "no plan that waits");
    expect(await t.all()).toEqual(["t-1"]);
  });

  test("still waits after a grant", async () => {
    const t = await setUp();
    await t.create("Checkout", { deliver: "plan" });
    await t.propose();
    await t.fleet.call("RetryJob", { id: "t-1", grant_usd: 5 });
    expect((await t.fleet.call("GetPlan", { id: "t-1" })).state).toBe("waiting");
  });

  test("a planner can neither file issues nor deliver anything else, and a late plan is dropped", async () => {
    const t = await setUp();
    await t.create("Checkout", { deliver: "plan", issue_type: "epic" });
    await t.call("UpdateSettings", { require_criteria: true });
    const work = await t.fleet.start(ANYTHING);
    const { token } = await stack.call("AccessService/CreateToken", {
      repositories: [t.fullName],
      run_id: work.run.id,
    });
    for (const [method, request] of [
      ["TrackerService/CreateIssue", { fields: { title: "A" } }],
      ["TrackerService/CreateIssues", { issues: ISSUES }],
      ["CaptureService/CaptureIssue", { problem: "Build it." }],
    ] as const)
      await expectRefusal(
        stack.call(method, { ...t.repository, ...request }, { token }),
        "permission_denied",
        "planner",
      );
    await expectRefusal(work.finish("landed", { commit: sha("a") }), "invalid_argument", "deliver a plan");
    await expectRefusal(work.finish("planned"), "invalid_argument", "no issues");
    await expectRefusal(t.update("t-1", { deliver: "change" }), "wrong_job_state", "muster stop");
    await t.fleet.call("StopJob", { id: "t-1" });
    expect((await work.finish("planned", { plan: { issues: ISSUES } })).lease_lost).toBe(true);
    expect([(await t.fleet.call("GetPlan", { id: "t-1" })).plan, await t.all()]).toEqual([null, ["t-1"]]);
  });
});

test("the agent of a report cannot file issues", async () => {
  const t = await setUp();
  await t.create("Audit", { deliver: "report" });
  const { run } = await t.fleet.start(ANYTHING);
  const { token } = await stack.call("AccessService/CreateToken", { repositories: [t.fullName], run_id: run.id });
  const filing = stack.call("TrackerService/CreateIssue", { ...t.repository, fields: { title: "A" } }, { token });
  await expectRefusal(filing, "permission_denied", "in the report");
});

test("a worker or a claim that does not ask for plans and reports gets neither, even one reserved for its machine", async () => {
  const t = await setUp();
  await t.create("Checkout", { deliver: "plan", priority: "0" });
  await t.create("Audit", { deliver: "report", priority: "0" });
  await t.create("Fix the cart");
  const planner = await t.fleet.start({ ...ANYTHING, host: "a" });
  await planner.finish("planned", { plan: { issues: ISSUES } });
  await t.fleet.call("ReworkChange", { id: "t-1", text: "Smaller" });
  const old = await t.fleet.start({ host: "a" });
  expect(old.issue.id).toBe("t-3");
  await expectRefusal(old.finish("reported", { report_text: "Fine." }), "invalid_argument", "deliver a change");
  expect([(await t.fleet.tryStart({ host: "a" })).run, (await t.call("ClaimWork")).issue]).toEqual([null, null]);
  expect((await t.fleet.start({ ...ANYTHING, host: "a" })).run).toMatchObject({ issue_id: "t-1", deliver: "plan" });
});

test("a briefing has its blockers' reports, what they landed, and the issue's place in its epic", async () => {
  const t = await setUp();
  await t.create("Checkout", { issue_type: "epic", acceptance_criteria: "A guest can pay" });
  await t.create("Compare providers", { parent: "t-1", deliver: "report" });
  await t.create("Add the API", { parent: "t-1" });
  await t.create("Add the form", { parent: "t-1", depends_on: ["t-2", "t-3"] });
  await t.create("Announce it", { parent: "t-1", depends_on: ["t-4"] });
  const audit = await t.fleet.start(ANYTHING);
  await expectRefusal(audit.finish("reported", { report_text: " " }), "invalid_argument", "report_text");
  await audit.finish("reported", { report_text: "Take Acme Pay." });
  expect(await t.issue("t-2")).toMatchObject({ status: "closed", report: "Take Acme Pay." });
  await (await t.fleet.start()).finish("landed", { commit: sha("a"), summary: "pay() is in pay.ts." });
  const { text } = await t.call("Prime", { id: "t-4" });
  for (const part of ["> Take Acme Pay.", sha("a"), "> pay() is in pay.ts.", "> A guest can pay"])
    expect(text).toContain(part);
  expect(text).toMatch(/t-3 .*: closed, comes before this issue\n.*t-5 .*: open, waits for this issue/);
});

test("deliver and the report survive an export and an import, and another tool's keys are left alone", async () => {
  const [t, copy] = [await setUp(), await setUp()];
  await t.import([{ id: "b-1", title: "Theirs", deliver: 7, report: { pages: 2 } }]);
  await t.create("Checkout", { deliver: "plan" });
  await t.create("Audit", { deliver: "report", report: "All is well." });
  await t.update("b-1", { deliver: "report" });
  const file = await t.exportText();
  await copy.import(file);
  expect(await copy.exportText()).toBe(file);
  expect(file).toContain('"deliver":7,"report":{"pages":2}');
  expect(await copy.issue("t-2")).toMatchObject({ deliver: "report", report: "All is well." });
  expect(idsOf((await copy.call("ListIssues", { filter: { deliver: "plan" } })).issues)).toEqual(["t-1"]);
  await expectRefusal(copy.import([{ title: "A", muster_deliver: "pizza" }]), "invalid_import", "pizza");
  await expectRefusal(t.update("t-1", { deliver: "pizza" }), "invalid_issue", "change, plan or report");
});

test("a capture that asks for a plan joins only an issue that delivers one", async () => {
  const t = await setUp();
  const capture = async (deliver: string) =>
    (await stack.call("CaptureService/CaptureIssue", { ...t.repository, problem: "Sell gift cards.", deliver })).issue
      .id;
  expect([await capture(""), await capture("plan"), await capture("PLAN"), await capture("")]).toEqual([
    "t-1",
    "t-2",
    "t-2",
    "t-1",
  ]);
  await expectRefusal(capture("pizza"), "invalid_issue", "pizza");
});

describe("an epic whose last child closes", () => {
  async function withEpics() {
    const t = await setUp();
    await t.create("Shop", { issue_type: "epic" });
    await t.create("Checkout", { issue_type: "epic", parent: "t-1" });
    for (const title of ["API", "Form"]) await t.create(title, { parent: "t-2" });
    return { ...t, statuses: () => Promise.all(["t-1", "t-2"].map(async (id) => (await t.issue(id)).status)) };
  }

  test("is offered for closing, until it is closed or gets another child", async () => {
    const t = await withEpics();
    await Promise.all(["t-3", "t-4"].map((id) => t.call("CloseIssue", { id })));
    await expect.poll(t.waiting).toEqual([["close", "t-2"]]);
    expect((await t.call("ExplainIssue", { id: "t-2" })).reasons.join()).toContain("muster close t-2");
    await t.create("Receipt", { parent: "t-2" });
    await expect.poll(t.waiting).toEqual([]);
    await t.call("DeleteIssue", { id: "t-5" });
    await expect.poll(t.waiting).toEqual([["close", "t-2"]]);
    expect(await t.statuses()).toEqual(["open", "open"]);
    await t.call("CloseIssue", { id: "t-2" });
    await expect.poll(t.waiting).toEqual([["close", "t-1"]]);
  });

  test.each([false, true])(
    "is offered only while it has nothing to deliver, with close_epics %s",
    async (close_epics) => {
      const t = await withEpics();
      await t.call("UpdateSettings", { close_epics });
      await t.update("t-2", { deliver: "plan" });
      await t.call("UpdateIssues", { ids: ["t-3", "t-4"], action: "close" });
      await t.update("t-2", { deliver: "change" });
      await expect.poll(t.waiting).toEqual([["close", "t-2"]]);
      await t.update("t-2", { deliver: "report" });
      await expect.poll(t.waiting).toEqual([]);
      await t.call("CloseIssue", { id: "t-2" });
      await t.update("t-2", { status: "open", deliver: "change" });
      expect((await t.issue("t-2")).status).toBe("open");
    },
  );

  test("closes with close_epics, and so does the epic above it, but not again in a rebuild or by an import", async () => {
    const t = await withEpics();
    await t.call("UpdateSettings", { close_epics: true });
    await t.call("UpdateIssues", { ids: ["t-3", "t-4"], action: "close" });
    expect(await t.statuses()).toEqual(["closed", "closed"]);
    await t.call("ReopenIssue", { id: "t-1" });
    const dependencies = [{ depends_on_id: "b-1", type: "parent-child" }];
    for (const status of ["open", "closed"])
      await t.import([
        { id: "b-1", title: "Epic", issue_type: "epic" },
        { id: "b-2", title: "Child", status, dependencies },
      ]);
    const head = await t.head();
    await stack.call("AdminService/Rebuild");
    expect([await t.head(), await t.statuses(), (await t.issue("b-1")).status]).toEqual([
      head,
      ["open", "closed"],
      "open",
    ]);
  });
});
