import { expect, test } from "vitest";
import { newFolder } from "../support/folder.js";
import { useStack } from "../support/stack.js";
import { newSession } from "./session.js";

const stack = useStack();

test("capture previews, creates and then joins", async () => {
  const { text, json, refused } = await newSession(stack);
  const problem = ["capture", "search is slow.", "--current-behavior", "Takes 9 s", "--criterion", "Under 1 s"];
  expect(await text([...problem, "--preview"])).toMatch(/^Would create: Search is slow\n[\s\S]*9 s[\s\S]*Under 1 s/);
  expect(await text(problem)).toBe("Created t-1: Search is slow\n");
  expect(await text(["capture", "-"], { stdin: "Search is slow!\r\n" })).toBe("Already filed as t-1: Search is slow\n");
  await expect
    .poll(() => text(["similar", "slow search", "--limit", "1"]))
    .toMatch(/^t-1 +[\d.]+ +open +Search is slow$/m);
  expect(await json(["similar", "zebra"])).toEqual({ similar: [] });
  const another = ["capture", "Search is slow. Only on phones."];
  expect(await text(another)).toMatch(/^Already filed as t-1.*\nYour text became a comment on it.*--separate/);
  expect(await text([...another, "--separate"])).toMatch(/^Created t-2/);
  expect((await refused(["capture", " "])).reason).toBe("blank_problem_statement");
});

test("create and update set every field, and an empty value clears it", async () => {
  const { json, seed, call } = await newSession(stack);
  await seed("Epic");
  await seed("Blocker");
  const cwd = newFolder({ "design.md": Buffer.from("\ufeffOne\r\ntwo\r\n", "utf16le") });
  const flags = [
    "-t bug -p P1 -a ann --owner bo -d - --design-file design.md --acceptance works --notes first -e 30",
    "--external-ref gh-9 --spec-id s1 --defer 2999-01-01T00:00:00Z -l a,b -l c\\,d --parent t-1 --depends-on t-2",
  ].flatMap((part) => part.split(" "));
  const { issue } = await json(["create", "Fix it", ...flags], { cwd, stdin: "From stdin\n" });
  expect(issue).toMatchObject({
    title: "Fix it",
    issue_type: "bug",
    priority: "1",
    assignee: "ann",
    owner: "bo",
    description: "From stdin",
    design: "One\ntwo",
    acceptance_criteria: "works",
    estimated_minutes: "30",
    external_ref: "gh-9",
    spec_id: "s1",
    defer_until: expect.stringMatching(/^2999-01-01/),
    labels: ["a", "b", "c,d"],
  });
  const edges = async () => (await call("GetIssue", { id: "t-3" })).depends_on.map(({ issue_id }) => issue_id).sort();
  expect(await edges()).toEqual(["t-1", "t-2"]);

  const change = "--title New -s in_review --append-notes second --add-label e --remove-label a".split(" ");
  expect((await json(["update", "t-3", ...change, "--defer", "", "--parent", ""])).issue).toMatchObject({
    title: "New",
    status: "in_review",
    notes: "first\nsecond",
    labels: ["b", "c,d", "e"],
    defer_until: "",
    description: "From stdin",
  });
  expect(await edges()).toEqual(["t-2"]);
  expect((await json(["update", "t-3", "--set-labels", ""])).issue.labels).toEqual([]);
});

test("an update that would lose something is refused", async () => {
  const { json, refused, seed, call } = await newSession(stack);
  const { issue } = await seed("A", {}, { description: "Precious" });
  await json(["update", "t-1", "-p", "0", "--version", String(issue.version)]);
  expect((await refused(["update", "t-1", "-d", "x", "--if-version", String(issue.version)])).reason).toBe(
    "version_conflict",
  );
  expect((await refused(["update", "t-1", "-d", "-"], { stdin: "" })).message).toContain("stdin is empty");
  expect((await refused(["update", "t-1", "--body-file", "gone.md"])).message).toContain("Cannot read gone.md");
  expect((await refused(["update", "t-1", "-d", "-"], { stdin: "x".repeat(9 << 20) })).reason).toBe("too_large");
  expect((await call("GetIssue", { id: "t-1" })).issue.description).toBe("Precious");
});

test("large numbers in metadata keep their digits", async () => {
  const { text, json } = await newSession(stack);
  const metadata = '{"id":12345678901234567890}';
  expect(await text(["create", "A", "--metadata", metadata, "--json"])).toContain(`"metadata":${metadata}`);
  expect(await text(["show", "t-1"])).toContain(metadata);
  expect((await json(["update", "t-1", "--metadata", ""])).issue.metadata).toBeNull();
});

test("an issue is linked, discussed, closed, reopened and deleted", async () => {
  const { text, refused, seed, call } = await newSession(stack);
  await seed("Blocker");
  expect(await text(["create", "Waiting"])).toBe("Created t-2: Waiting\n");
  expect(await text(["dep", "add", "t-2", "t-1"])).toBe("t-2 now depends on t-1 (blocks).\n");
  expect((await refused(["dep", "add", "t-1", "t-2"])).reason).toBe("dependency_cycle");
  expect(await text(["comment", "t-1", "- a list"])).toBe("Commented on t-1.\n");
  expect(await text(["unsubscribe", "t-1"])).toBe("Unsubscribed from t-1.\n");
  expect(await call("GetIssue", { id: "t-1" })).toMatchObject({ subscribers: [], comments: [{ text: "- a list" }] });
  expect(await text(["subscribe", "t-1"])).toBe("Subscribed to t-1.\n");
  expect((await call("GetIssue", { id: "t-1" })).subscribers).toEqual(["admin"]);
  expect(await text(["close", "t-1", "--reason", "Done"])).toBe(
    "Closed t-1: Blocker\n\nNow ready\n  t-2  P2  task  Waiting\n",
  );
  expect(await text(["reopen", "t-1"])).toBe("Reopened t-1: Blocker\n");
  expect(await text(["dep", "rm", "t-2", "t-1"])).toContain("t-2 no longer depends on t-1.\n\nNow ready");
  expect(await text(["delete", "t-1"])).toBe("Deleted t-1.\n");
  expect((await refused(["show", "t-1"])).reason).toBe("issue_not_found");
});

test("a plan is made whole, or not at all", async () => {
  const { text, json, refused, call } = await newSession(stack);
  const cwd = newFolder({
    "plan.yaml": "\ufeffissues:\r\n- {key: e, title: Epic, type: epic}\r\n- {key: a, title: API, parent: e}\r\n",
    "typo.yaml": "- title: Fine\n- title: Not\n  priorty: 1\n",
  });
  expect((await refused(["plan", "typo.yaml"], { cwd })).message).toContain('typo.yaml, line 3: the key "priorty"');
  expect((await json(["plan", "plan.yaml"], { cwd })).ids).toEqual({ e: "t-1", a: "t-2" });
  const stdin = JSON.stringify([{ title: "Form", priority: 0, parent: "t-1", depends_on: ["t-2"] }]);
  expect(await text(["plan", "-"], { stdin })).toMatch(/^Created 1 issue\.\n[\s\S]*^t-3 +P0 +task .*Form$/m);
  expect(await call("GetIssue", { id: "t-1" })).toMatchObject({ table_total: 3, subtask_total: 2 });
});

test("config adds statuses and types, and sets rules", async () => {
  const { text, json } = await newSession(stack);
  await json(["config", "status", "shipped", "closed"]);
  await json(["config", "type", "incident"]);
  await json(["config", "set", "require_criteria", "true"]);
  expect(await text(["config", "set", "close-epics", "on"])).toContain("close_epics       true");
  await json(["config", "set", "close_epics", "false"]);
  await json(["config", "set", "stale_after_days", "7"]);
  expect(await text(["config", "show"])).toBe(
    "added statuses    shipped (closed)\nadded types       incident\nrequire_criteria  true\nstale_after_days  7\n",
  );
});

test("memories are left, found, primed and forgotten", async () => {
  const { text } = await newSession(stack);
  expect(await text(["remember", "deploys", "-"], { stdin: "Never on Friday\nAsk first" })).toBe(
    "Remembered deploys.\n",
  );
  expect(await text(["memories", "-q", "friday"])).toBe("deploys  admin, today\n  Never on Friday\n  Ask first\n");
  expect(await text(["memories", "-q", "monday"])).toBe("No match in 1 memory.\n");
  expect(await text(["prime", "--budget", "500"])).toContain("Never on Friday");
  expect(await text(["forget", "deploys"])).toBe("Forgot deploys.\n");
  expect(await text(["memories"])).toContain("No memories.");
});

test("fifty issues are changed by one command, all or none", async () => {
  const { text, json, refused, run, call, seed } = await newSession(stack);
  const issues = Array.from({ length: 50 }, (_, n) => ({ fields: { title: `Chore ${n}` }, labels: ["old"] }));
  await call("CreateIssues", { issues });
  await seed("Release", { depends_on: ["t-1", "t-2"] });
  const total = async (filter) => (await call("ListIssues", { filter })).total;
  const update = "update --where label=old --where status=open -p 1 --add-label new --parent t-51".split(" ");
  expect((await refused(update)).reason).toBe("dependency_cycle");
  expect((await refused([...update, "--preview"])).reason).toBe("dependency_cycle");
  update.splice(-2);
  expect(await text([...update, "--preview"])).toMatch(/^Would update 50 issues\.\n {2}t-1 +P2/);
  expect(await total({ label: "new" })).toBe(0);
  expect(await text(update)).toMatch(/^Updated 50 issues\.\n {2}t-1 +P1/);
  expect(await total({ label: "new", priority: "1" })).toBe(50);
  expect(await json(update)).toEqual({ changed: [], unchanged: 50, unblocked: [], open_children: 0 });

  await call("ClaimWork", { id: "t-3" });
  await text(["claim", "t-2"]);
  expect((await refused(["close", "t-1", "t-2", "t-3"])).reason).toBe("issue_claimed");
  expect((await refused(["close", "t-1", "t-99"])).reason).toBe("issue_not_found");
  expect(await total({ status: "closed" })).toBe(0);
  expect(await text(["close", "t-1", "t-2", "-r", "Done"])).toMatch(/^Closed 2 issues[\s\S]*Now ready\n {2}t-51/);
  expect(await text(["reopen", "--where", "status=closed"])).toMatch(/^Reopened 2 issues/);
  await text(["comment", "t-2", "The ended lease is not sent again"]);
  expect((await run(["close"])).code).toBe(2);
  await expect(call("UpdateIssues", { action: "close", filter: {} })).rejects.toThrow("a filter with a condition");
});

test("closing an epic warns of the children that stay open", async () => {
  const { text, call } = await newSession(stack);
  await call("CreateIssue", { fields: { title: "Epic", issue_type: "epic" } });
  for (const title of ["A", "B"]) await call("CreateIssue", { fields: { title }, parent: "t-1" });
  expect(await text(["close", "t-1"])).toContain("2 children stay open");
  await call("ReopenIssue", { id: "t-1" });
  expect(await text(["close", "t-1", "t-2", "--preview"])).toContain("1 child stays open");
  expect(await text(["close", "t-1", "t-2"])).toContain("1 child stays open");
});
