import { expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { newSession } from "./session.js";

const stack = useStack();

/** An epic t-1 with the children t-3 and t-4, where t-4 waits on t-3, and that on t-2. */
async function withEpic() {
  const session = await newSession(stack);
  const labels = ["milestone:v1"];
  await session.seed("Checkout", { labels }, { issue_type: "epic", description: "Take money" });
  await session.seed("登录", {}, { priority: "3" });
  await session.seed("API", { labels, parent: "t-1", depends_on: ["t-2"] }, { priority: "1" });
  await session.seed("Form", { parent: "t-1", depends_on: ["t-3"] }, { priority: "0", assignee: "安娜" });
  return session;
}

test("an empty repository says what to do next", async () => {
  const { text } = await newSession(stack);
  const lines = {
    list: "muster capture",
    ready: "Nothing is ready",
    milestones: "milestone:NAME",
    graph: "no unfinished",
    tags: "muster tag",
  };
  for (const [command, words] of Object.entries(lines)) expect(await text([command])).toContain(words);
});

test("--json is the gateway's answer", async () => {
  const { json, call } = await withEpic();
  expect(await json(["list", "-q", "form"])).toEqual(await call("ListIssues", { filter: { q: "form" } }));
  expect(await json(["show", "t-3"])).toEqual(await call("GetIssue", { id: "t-3" }));
  expect(await json(["ready", "--order", "impact"])).toEqual(await call("ReadyWork", { order: "impact" }));
  expect(await json(["graph", "--format", "dot"])).toEqual(await call("GetGraph"));
});

test("list aligns, filters and pages", async () => {
  const { text, json, refused } = await withEpic();
  expect((await text(["list"])).split("\n")).toEqual([
    "ID   PRI  TYPE  STATE    ASSIGNEE  TITLE",
    "t-1  P2   epic  ready              Checkout [milestone:v1]",
    "t-2  P3   task  ready              登录",
    "t-4  P0   task  stalled  安娜      Form",
    "t-3  P1   task  stalled            API [milestone:v1]",
    "",
    "4 issues",
    "",
  ]);
  const [, token] = /Showing 3 of 4 issues\..* --page-token (\S+)/.exec(await text(["list", "--limit", "3"]));
  expect((await json(["list", "--limit", "3", "--page-token", token])).issues).toMatchObject([{ id: "t-3" }]);
  expect((await json(["list", "--label", "milestone:v1", "--ready"])).issues).toMatchObject([{ id: "t-1" }]);
  expect(await text(["list", "--status", "closed"])).toBe("No match in 4 issues.\n");
  expect((await refused(["list", "--status", "done"])).message).toMatch(/open.*in_progress.*closed/);
  expect((await refused(["list", "--limit", "0"])).reason).toBe("invalid_argument");
});

test("ready --all spans repositories, and needs none chosen", async () => {
  const sessions = [await newSession(stack), await newSession(stack)];
  for (const { seed } of sessions) await seed("Everywhere", { labels: ["spanning"] });
  const { stdout } = await stack.cli(["ready", "--all", "--label", "spanning"]);
  for (const { name } of sessions) expect(stdout).toContain(`${name}  t-1`);
});

test("why says of a closed issue that it is closed, and goes on to its story", async () => {
  const { text, call, seed } = await newSession(stack);
  await seed("Checkout");
  await call("CloseIssue", { id: "t-1" });
  expect(await text(["why", "t-1"])).toMatch(/^t-1 is closed: Checkout\n\nHow it got here\n[\s\S]*closed it/);
});

test("tags come a page at a time, and a full last page is the end", async () => {
  const { call } = await newSession(stack);
  for (const tag of ["d", "b", "a", "c"]) await call("CreateTag", { tag });
  const first = await call("ListTags", { limit: 2 });
  expect(first.tags).toMatchObject([{ tag: "a" }, { tag: "b" }]);
  expect(await call("ListTags", { limit: 2, page_token: first.next_page_token })).toMatchObject({
    tags: [{ tag: "c" }, { tag: "d" }],
    next_page_token: "",
  });
});

test("show, why, graph, milestones and search explain the work", async () => {
  const { text, call, run } = await withEpic();
  await call("AddComment", { id: "t-1", text: "First\nSecond" });
  const epic = await text(["show", "t-1"]);
  expect(epic).toMatch(/^t-1 {2}Checkout\n[\s\S]*\nDescription\n {2}Take money\n/);
  expect(epic).toMatch(
    /Subtasks \(0 of 2 done\)\n.*t-[34].*\n.*t-[34].*\n\nComments\n {2}admin .*\n {4}First\n {4}Second\n\nHistory\n/,
  );
  expect(await text(["show", "t-4"])).toMatch(/Depends on\n[\s\S]*^ {2}t-3 .*API\n[\s\S]*─ t-2 .*登录/m);
  expect(await text(["show", "t-3"])).toMatch(/Part of +t-1 Checkout\n/);
  expect(await text(["why", "t-4"])).toMatch(/^t-4 is not ready: Form\n[\s\S]*Start with\n {2}t-2 +open +登录/);
  expect(await text(["graph", "t-4"])).toMatch(/─ needs t-2 +P3 +ready +登录/);
  expect(await text(["graph", "--format", "dot"])).toContain('"t-4" -> "t-3";');
  const cut = await run(["graph", "--format", "mermaid", "--limit", "2"]);
  expect(cut).toMatchObject({
    stdout: expect.stringMatching(/^flowchart/),
    stderr: expect.stringContaining("Only 2 issues"),
  });
  expect(await text(["milestones"])).toMatch(
    /^v1 .* 0 of 2 done.*\n {2}t-1 .*\n {2}└─ t-3 .*\n\n2 issues are in no milestone/,
  );
  expect(await text(["search", "money"])).toMatch(/^t-1 .*Checkout.*\n {4}.*Take money/m);
});

test("the past is read by tag", async () => {
  const { text, seed, call, refused } = await newSession(stack);
  await seed("Before");
  expect(await text(["tag", "v1"])).toMatch(/^Tagged position \d+ as v1\.\n$/);
  await call("UpdateIssue", { id: "t-1", fields: { title: "After" }, comment: "Renamed it" });
  expect(await text(["tags"])).toMatch(/^v1 +\d+ .*admin$/m);
  expect(await text(["show", "t-1", "--ref", "v1"])).toMatch(/^t-1 {2}Before\n/);
  expect(await text(["changes", "v1"])).toMatch(/t-1 +admin .*\n {4}Renamed it/);
  expect(await text(["history", "t-1", "--limit", "1"])).toContain("There are older entries.");
  expect((await refused(["list", "--ref", "v2"])).reason).toBe("ref_not_found");
});

test("users' text cannot steer the terminal or start a line of its own", async () => {
  const { text, json, run, call } = await newSession(stack);
  const hostile = "evil\x1b]0;x\x07\x9b2J\u202e\r\nFORGED";
  const texts = { title: hostile, description: hostile, assignee: hostile, labels: [hostile, `milestone:${hostile}`] };
  const comments = [{ author: hostile, text: hostile }];
  const lines = [
    { id: "x-1", ...texts, status: "open", metadata: { [hostile]: hostile }, comments },
    { _type: "memory", key: "note", value: hostile },
  ];
  await call("ImportIssues", {
    data: Buffer.from(lines.map((line) => JSON.stringify(line)).join("\n")).toString("base64"),
  });
  const commands = [
    "list",
    "ready",
    "show x-1",
    "search evil",
    "why x-1",
    "graph",
    "graph --format dot",
    "milestones",
    "history x-1",
    "memories",
    "events",
    "claim x-1",
    "show x-1 --json",
  ];
  for (const command of commands) {
    const output = await text(command.split(" "));
    expect(output, command).toContain("evil");
    expect(output, command).not.toMatch(/[^\P{Control}\n]|\p{Bidi_Control}|^FORGED/mu);
  }
  expect(await text(["prime", "x-1"])).not.toMatch(/[^\P{Control}\n]|\p{Bidi_Control}/u);
  expect((await run(["show", hostile])).stderr).toMatch(/^error: [^\p{Control}\p{Bidi_Control}]+\n$/u);
  expect((await json(["show", "x-1"])).issue.description).toBe(hostile);
});

test("list takes several labels, priorities and statuses, a parent, a time and an order", async () => {
  const { json, refused, call } = await newSession(stack);
  const issue = (n, title, more) => ({ id: `a-${n}`, title, created_at: `2020-01-0${n}T00:00:00Z`, ...more });
  const dependencies = [{ depends_on_id: "a-1", type: "parent-child" }];
  const records = [
    issue(1, "Tests of speed", { priority: 2, labels: ["ui", "api"], updated_at: "2021-01-01T00:00:00.5Z" }),
    issue(2, "Speed", { priority: 0, labels: ["ui"], status: "blocked", updated_at: "2021-01-01T00:00:00Z" }),
    issue(3, "Child", { priority: 1, status: "QA", assignee: "ann", dependencies, updated_at: "2020-06-01T00:00:00Z" }),
  ];
  const data = Buffer.from(records.map((record) => JSON.stringify(record)).join("\n")).toString("base64");
  await call("ImportIssues", { data });
  const idsOf = ({ issues }) => issues.map(({ id }) => id.slice(2)).join("");
  const flags = "-l ui -p 0,2 -s blocked,open --unassigned --updated-since 2021-01-01 --order updated -w speed";
  expect(idsOf(await json(["list", ...flags.split(" ")]))).toBe("12");
  expect(idsOf(await json(["list", "--parent", "a-1"]))).toBe("3");
  expect((await refused(["list", "-s", "blokced"])).message).toContain("No issue has the status");

  for (const [filter, expected] of [
    [{ labels: ["ui", "api"] }, "1"],
    [{ priorities: ["P0", "1"] }, "23"],
    [{ statuses: ["blocked", "QA"] }, "23"],
    [{ unassigned: true }, "12"],
    [{ updated_since: "2021-01-01T00:00:00Z" }, "12"],
    [{ updated_since: "2021-01-01T00:00:00.500Z" }, "1"],
    [{ updated_since: "1d" }, ""],
    [{ words: "speed TESTS" }, "1"],
  ]) {
    expect(idsOf(await call("ListIssues", { filter, order: "oldest" })), JSON.stringify(filter)).toBe(expected);
  }
  for (const [order, expected] of Object.entries({ priority: "231", updated: "123", newest: "321" })) {
    const first = await call("ListIssues", { order, limit: 2 });
    const { id } = (await call("CreateIssue", { fields: { title: "Between the pages" } })).issue;
    const rest = await call("ListIssues", { order, page_token: first.next_page_token });
    expect(idsOf(first) + idsOf(rest)).toBe(expected);
    await call("DeleteIssue", { id });
  }
  expect(await call("ListFilterValues")).toMatchObject({ labels: ["ui", "api"], assignees: ["ann"], types: ["task"] });
});
