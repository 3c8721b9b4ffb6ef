import { describe, expect, test, vi } from "vitest";
import { useStack } from "../support/stack.js";
import { idsOf, overHttp, overStdio } from "./agent.js";

const stack = useStack();

test.each([
  ["http", overHttp],
  ["stdio", overStdio],
])("over %s, an agent plans an epic, works through it and leaves a memory", async (_name, open) => {
  const repository = await stack.newRepository();
  const { call } = await open(stack, repository);
  const { ids } = await call("create_issues", {
    issues: [
      { key: "epic", title: "Export to CSV", type: "epic", priority: "P1" },
      { key: "button", title: "Add the export button", parent: "epic", priority: 0, depends_on: ["writer"] },
      { key: "docs", title: "Describe the export", issue_type: "chore", parent: "epic", priority: "1" },
      { key: "writer", title: "Write the CSV writer", parent: "epic", priority: 3, acceptance_criteria: ["a", "b"] },
    ],
  });
  await call("link_issues", { from: ids.docs, to: ids.button });
  expect(idsOf((await call("ready_work")).issues)).toEqual([ids.epic, ids.writer]);

  const day = [];
  for (let claim = await call("claim_work"); claim.issue; claim = await call("claim_work")) {
    const held = { id: claim.issue.id, lease: claim.lease.id };
    expect((await call("prime")).text).toContain(claim.issue.title);
    await call("update_issue", { ...held, comment: "Started" });
    const { unblocked } = await call("finish_work", { ...held, append_notes: `Left by ${held.id}` });
    day.push([held.id, idsOf(unblocked)]);
  }
  expect(day).toEqual([
    [ids.writer, [ids.button]],
    [ids.button, [ids.docs]],
    [ids.docs, []],
  ]);
  expect(await call("get_issue", { id: ids.epic })).toMatchObject({ subtask_done: 3, subtask_total: 3 });
  await call("finish_work", { id: ids.epic });
  await call("remember", { slug: "csv-quoting", text: "Spreadsheets need every field quoted." });

  const next = await open(stack, repository);
  expect((await next.call("list_issues", { filter: { status: "closed" } })).total).toBe(4);
  expect((await next.call("prime")).text).toContain("Spreadsheets need every field quoted.");
  expect((await next.call("prime", { id: ids.button })).text).toContain(`Left by ${ids.writer}`);
  expect(idsOf((await next.call("search_issues", { q: "writer" })).issues)).toEqual([ids.writer]);
});

test("prime keeps to its budget, and says what it left out", async () => {
  const { call } = await overHttp(stack, await stack.newRepository());
  const long = "Keep the ledger and the invoice in step. ".repeat(200);
  await call("create_issues", {
    issues: Array.from({ length: 60 }, (_, n) => ({ title: `Reconcile ledger ${n}`, description: long })),
  });
  for (let n = 0; n < 10; n++) await call("remember", { slug: `ledger-${n}`, text: long });

  for (const [input, budget] of [
    [{}, 1500],
    [{ budget: 200 }, 200],
    [{ id: "t-1", budget: 300 }, 300],
  ]) {
    const primed = await call("prime", input);
    expect(primed.budget).toBe(budget);
    expect(primed.tokens).toBeLessThanOrEqual(budget);
    expect(primed.text.length).toBeLessThanOrEqual(budget * 4);
    expect(primed.text).toContain("t-1");
    expect(primed.omitted).not.toEqual([]);
  }
});

test("create_issues and update_issue set every field that they list", async () => {
  const { call } = await overHttp(stack, await stack.newRepository());
  const fields = (word: string, year: number) => ({
    ...Object.fromEntries(
      ["title", "description", "design", "acceptance_criteria", "notes", "assignee", "external_ref", "spec_id"].map(
        (field) => [field, `${word}-${field}`],
      ),
    ),
    metadata: { [word]: [1, null] },
    defer_until: `${year}-01-01T00:00:00.000Z`,
  });
  await call("create_issues", {
    issues: [
      { key: "a", title: "Origin" },
      {
        ...fields("old", 2090),
        type: "bug",
        priority: 1,
        estimated_minutes: 30,
        owner: "ops",
        labels: ["x", "y"],
        discovered_from: "a",
      },
    ],
  });
  const created = await call("get_issue", { id: "t-2" });
  expect(created.issue).toMatchObject({
    ...fields("old", 2090),
    issue_type: "bug",
    priority: "1",
    estimated_minutes: "30",
    owner: "ops",
  });
  expect(created.depends_on).toMatchObject([{ issue_id: "t-1", type: "discovered-from" }]);

  const update = async (change: object) => (await call("update_issue", { id: "t-2", ...change })).issue;
  expect(
    await update({ ...fields("new", 2091), type: "chore", priority: "P4", issue_owner: "dev", status: "blocked" }),
  ).toMatchObject({
    ...fields("new", 2091),
    issue_type: "chore",
    priority: "4",
    owner: "dev",
    status: "blocked",
    labels: ["x", "y"],
  });
  expect((await update({ add_labels: ["z"], remove_labels: ["x"] })).labels).toEqual(["y", "z"]);
  expect((await update({ labels: ["only"] })).labels).toEqual(["only"]);
  expect(await update({ labels: [], assignee: "", metadata: null, acceptance_criteria: ["a", "b"] })).toMatchObject({
    labels: [],
    assignee: "",
    metadata: null,
    acceptance_criteria: "a\nb",
  });
  expect((await update({ append_notes: "More" })).notes).toMatch(/^new-notes\n+More$/);
});

test("an agent asks for a plan and a report, and delivers the report to the issue that waits for it", async () => {
  const { call } = await overHttp(stack, await stack.newRepository());
  await call("capture_issue", { problem: "Sell gift cards.", deliver: "plan" });
  await call("create_issues", {
    issues: [
      { key: "audit", title: "Compare providers", deliver: "report" },
      { title: "Add the API", depends_on: ["audit"] },
    ],
  });
  expect((await call("list_issues", { filter: { deliver: "plan" } })).issues).toMatchObject([{ id: "t-1" }]);
  const { lease } = await call("claim_work", { id: "t-2" });
  await call("update_issue", { id: "t-2", report: "Take Acme Pay.", lease: lease.id });
  await call("finish_work", { id: "t-2", lease: lease.id });
  expect((await call("prime", { id: "t-3" })).text).toContain("> Take Acme Pay.");
});

test("an update moves, reopens, and is refused when it is stale", async () => {
  const { call, refusal } = await overHttp(stack, await stack.newRepository());
  await call("create_issues", { issues: [{ title: "Parent" }, { title: "Child" }] });
  await call("update_issue", { id: "t-2", parent: "t-1" });
  expect(idsOf((await call("get_issue", { id: "t-1" })).subtasks)).toEqual(["t-2"]);
  const { version } = (await call("finish_work", { id: "t-2" })).issue;
  expect((await call("update_issue", { id: "t-2", status: "open", version })).issue).toMatchObject({
    ready: true,
    closed_at: "",
  });
  expect(await refusal("update_issue", { id: "t-2", title: "Late", version })).toMatch(/^version_conflict: /);
});

test("a plan with a cycle makes nothing, a retried one is made once, and a link can be removed", async () => {
  const { call, refusal } = await overHttp(stack, await stack.newRepository());
  const plan = (blockers: string[]) => [
    { key: "a", title: "A", depends_on: blockers },
    { key: "b", title: "B", depends_on: ["a"] },
  ];
  expect(await refusal("create_issues", { issues: plan(["b"]) })).toMatch(/^dependency_cycle: /);
  const first = await call("create_issues", { issues: plan([]), request_id: "plan" });
  expect(await call("create_issues", { issues: plan([]), request_id: "plan" })).toEqual(first);
  expect((await call("list_issues")).total).toBe(2);

  const { unblocked } = await call("link_issues", { from: first.ids.b, to: first.ids.a, remove: true });
  expect(idsOf(unblocked)).toEqual([first.ids.b]);
});

test("released work is ready again, with its notes", async () => {
  const { call } = await overHttp(stack, await stack.newRepository());
  await call("create_issues", { issues: [{ title: "Hard" }] });
  const { lease } = await call("claim_work", { id: "t-1" });
  const { issue } = await call("finish_work", {
    id: "t-1",
    lease: lease.id,
    release: true,
    append_notes: "Try a cache",
  });
  expect(issue).toMatchObject({ status: "open", ready: true, assignee: "", notes: "Try a cache" });
});

describe("the compact form", () => {
  const description = "The export drops the last row when the file has no final line break. ".repeat(8);
  const issues = Array.from({ length: 60 }, (_, n) => ({ title: `Fix the export of report ${n}`, description }));

  test("one task costs at most a third of the bytes, counting only the text", async () => {
    const bytesOfTask = async (compact: boolean): Promise<number> => {
      const { call, client } = await overHttp(stack, await stack.newRepository(), { compact });
      await call("create_issues", { issues });
      const results = vi.spyOn(client, "callTool");
      await call("prime");
      const { issue, lease } = await call("claim_work");
      expect(issue.description).toBe(description);
      const held = { id: issue.id, lease: lease.id };
      await call("update_issue", { ...held, comment: "Started" });
      expect((await call("finish_work", held)).issue.status).toBe("closed");
      return Buffer.byteLength(results.mock.settledResults.map(({ value }) => value.content[0].text).join(""));
    };
    expect(await bytesOfTask(true)).toBeLessThan((await bytesOfTask(false)) / 3);
  });

  test("lists are short and can be paged, and an empty answer is still said", async () => {
    const { call } = await overHttp(stack, await stack.newRepository(), { compact: true });
    expect(await call("claim_work")).toEqual({ issue: null, lease: null });
    expect(await call("list_issues")).toEqual({ ref: "0", issues: [], total: 0 });
    await call("create_issues", { issues });
    for (const tool of ["list_issues", "ready_work"]) {
      const first = await call(tool);
      const rest = await call(tool, { page_token: first.next_page_token, limit: 100 });
      expect([first.total, first.issues.length, new Set(idsOf([...first.issues, ...rest.issues])).size]).toEqual([
        60, 20, 60,
      ]);
    }
    expect((await call("ready_work")).issues[0]).toEqual({
      id: "t-1",
      title: issues[0].title,
      type: "task",
      priority: "2",
    });
    expect((await call("ready_work", { all: true })).issues[0].repository).toMatch(/^acme\//);
  });

  test("users' data comes back whole, and a comment only once", async () => {
    const { call } = await overHttp(stack, await stack.newRepository(), { compact: true });
    const metadata = { lane: "", limit: [], done: false };
    const { ids } = await call("create_issues", { issues: [{ key: "lane", title: "Pay", metadata }] });
    expect(await call("update_issue", { id: ids.lane, comment: "Seen" })).toEqual({
      issue: { id: "t-1", status: "open", ready: true, version: 1 },
    });
    const whole = await call("get_issue", { id: "t-1" });
    expect(whole.issue.metadata).toEqual(metadata);
    expect([whole.comments[0].text, whole.history.map(({ event }) => event)]).toEqual(["Seen", ["IssueCreated"]]);
  });
});
