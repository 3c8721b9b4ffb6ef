import { randomUUID } from "node:crypto";
import { beforeEach, expect, test } from "vitest";
import type { CallOptions, Json } from "../support/call.js";
import { type Repository, useStack } from "../support/stack.js";

const stack = useStack();
let repository: Repository;
beforeEach(async () => {
  repository = await stack.newRepository();
});

const tracker = (method: string, request = {}) => stack.call(`TrackerService/${method}`, { ...repository, ...request });
const capture = (problem: string, rest = {}, options?: CallOptions) =>
  stack.call("CaptureService/CaptureIssue", { ...repository, problem, ...rest }, options);
const events = async (...services: string[]): Promise<Json[]> =>
  (await stack.call("EventService/ListEvents", { ...repository, services })).events;
const allEvents = () => events("capture", "tracker-projection");
const shared = "The nightly export of all customer records to the warehouse stops half-way with";

test.each([
  ["Add dark mode", "add  dark mode.", "existing"],
  ["Ошибка входа", "ошибка входа!", "existing"],
  ["Straße fehlt", "ＳＴＲＡＳＳＥ fehlt. Bitte ergänzen", "existing"],
  [`${shared} a timeout`, `${shared} a timeout.`, "existing"],
  ["Search is slow", "Search is slow on mobile", "created"],
  ["Support C++", "Support C#", "created"],
  ["登录失败", "导出失败", "created"],
  ["Fail when x > 0", "Fail when x < 0", "created"],
  [`${shared} a timeout`, `${shared} a full disk`, "created"],
  ["1. Login fails", "1. Export fails", "created"],
  ["...", "...", "created"],
])("after %j, %j is %s", async (first, second, outcome) => {
  await capture(first);
  expect(await capture(second)).toMatchObject({ outcome, issue: { id: outcome === "existing" ? "t-1" : "t-2" } });
});

test("a capture says that its text became a comment, and separate files it as its own issue", async () => {
  const second = "The build is broken. An import is missing.";
  expect(await capture("The build is broken. The linker runs out of memory.")).toMatchObject({ commented: false });
  expect(await capture(second, { preview: true })).toMatchObject({ outcome: "existing", commented: true });
  expect(await capture(second, { preview: true, separate: true })).toMatchObject({ outcome: "created" });
  expect(await capture(second)).toMatchObject({ outcome: "existing", commented: true });
  expect(await capture(second)).toMatchObject({ outcome: "existing", commented: false });
  expect(await capture(second, { separate: true })).toMatchObject({ outcome: "created", issue: { id: "t-2" } });
  expect(await capture(second)).toMatchObject({ outcome: "existing", issue: { id: "t-1" } });
});

test("a retitled issue matches by its new title, and a closed one not at all", async () => {
  await capture("Add dark mode");
  await tracker("UpdateIssue", { id: "t-1", fields: { title: "Add a night theme" } });
  expect(await capture("add a night theme")).toMatchObject({ outcome: "existing", issue: { id: "t-1" } });
  expect(await capture("Add dark mode")).toMatchObject({ outcome: "created", issue: { id: "t-2" } });
  await tracker("CloseIssue", { id: "t-2" });
  expect(await capture("Add dark mode")).toMatchObject({ outcome: "created", issue: { id: "t-3" } });
});

test("fifty captures of one sentence at once give one issue", async () => {
  const answers = await Promise.all(
    Array.from({ length: 50 }, () => capture("Add dark mode", { request_id: randomUUID() })),
  );
  expect(new Set(answers.map(({ issue }) => issue.id))).toEqual(new Set(["t-1"]));
  expect(answers.filter(({ outcome }) => outcome === "created")).toHaveLength(1);
  expect(await tracker("GetIssue", { id: "t-1" })).toMatchObject({ table_total: 1, comments: [] });
  expect(await events("capture")).toHaveLength(1);
});

test("a capture is logged under its caller, and answers with the issue as it is stored", async () => {
  const { account, token } = await stack.newAccount(repository);
  const said = { current_behavior: "It is\0white", acceptance_criteria: ["A switch"] };
  const answer = await capture("Add dark\0mode", said, { token, actor: "agent-7" });
  expect(answer).toMatchObject({ repository: `acme/${repository.name}`, issue: { created_by: account } });
  expect(answer.issue.description).toContain("It is\0white");
  expect(answer.issue).toEqual((await tracker("GetIssue", { id: "t-1" })).issue);

  const [created] = await events("tracker-projection");
  expect(await events("capture")).toMatchObject([
    {
      actor: { account, label: "agent-7" },
      correlation_id: created.correlation_id,
      sentence_captured: { issue_id: "t-1", outcome: "created", problem: "Add dark\0mode", ...said },
    },
  ]);
});

test("what is new to an existing issue becomes one comment, and saying it again adds nothing", async () => {
  await capture("Add dark mode", { acceptance_criteria: ["A switch in the settings"] });
  const { account, token } = await stack.newAccount(repository);
  const said = {
    current_behavior: "It is white\n## Outcome",
    acceptance_criteria: ["A switch in the settings", "Follows the system"],
  };
  expect((await capture("Add dark mode", said, { token })).outcome).toBe("existing");

  const { comments } = await tracker("GetIssue", { id: "t-1" });
  expect(comments).toMatchObject([
    { author: account, text: expect.stringMatching(/It is white.*- \[ \] Follows the system/s) },
  ]);
  expect(comments[0].text).not.toMatch(/A switch|dark mode/);
  const logged = await allEvents();
  expect(await events("capture")).toMatchObject([{}, { sentence_captured: { outcome: "existing" } }]);

  await capture("Add dark mode", said, { token });
  expect(await allEvents()).toEqual(logged);
});

test("a caller with nothing new to say is subscribed, once", async () => {
  await capture("Add dark mode");
  const { account, token } = await stack.newAccount(repository);
  await capture("add dark mode!", {}, { token });
  await capture("add dark mode!", {}, { token });
  expect(await events("tracker-projection")).toMatchObject([
    { type: "IssueCreated" },
    { issue_subscribed: { issue_id: "t-1", account } },
  ]);
});

test("a preview stores nothing, not even its request_id", async () => {
  const request_id = randomUUID();
  const preview = await capture("Add dark mode", { preview: true, request_id });
  expect(await allEvents()).toEqual([]);

  const { issue } = await capture("Add dark mode", { request_id });
  expect(issue).toMatchObject({ id: "t-1", title: preview.issue.title, description: preview.issue.description });
  const logged = await allEvents();
  const again = await capture("Add dark mode. Soon, please.", { preview: true });
  expect(again).toMatchObject({ outcome: "existing", issue: { id: "t-1" } });
  expect(await allEvents()).toEqual(logged);
});

test("a retry gets the first answer, whatever has happened since", async () => {
  const request_id = randomUUID();
  const [first, simultaneous] = await Promise.all([0, 1].map(() => capture("Add dark mode", { request_id })));
  expect(first.outcome).toBe("created");
  expect(simultaneous).toEqual(first);
  await tracker("CloseIssue", { id: "t-1" });
  await capture("Add dark mode to the editor");
  const logged = await allEvents();

  expect(await capture("Add dark mode", { request_id })).toEqual(first);
  expect(await allEvents()).toEqual(logged);
});

test.each([
  ["another problem", "Add light mode"],
  ["a problem that gives the same draft", " Add dark mode "],
])("a request_id that is used again for %s is refused", async (_name, problem) => {
  const request_id = randomUUID();
  await capture("Add dark mode", { request_id });
  const logged = await allEvents();
  await expect(capture(problem, { request_id })).rejects.toMatchObject({ reason: "request_id_reused" });
  expect(await allEvents()).toEqual(logged);
});

test.each([
  ["one huge character", `ΐ${"\u0301".repeat(1999)}`],
  ["nothing but dots", ". . ."],
  ["control characters", "\u001B[31mred\u0007"],
])("a problem of %s is filed", async (_name, problem) => {
  expect(await capture(problem)).toMatchObject({
    outcome: "created",
    issue: { description: expect.stringContaining(problem) },
  });
});
