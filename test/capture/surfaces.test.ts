import { expect, test } from "vitest";
import type { Json } from "../support/call.js";
import { type Repository, useStack } from "../support/stack.js";
import { type Capture, SURFACES } from "./surfaces.js";

const stack = useStack();

const ABSENT = "_This was not recorded, and should be filled in before work starts._";
const sections = (outcome: string, behavior = ABSENT, criteria = ABSENT) =>
  `## Outcome\n\n${outcome}\n\n## Current behavior\n\n${behavior}\n\n## Acceptance criteria\n\n${criteria}`;
const fourteen = Array.from({ length: 14 }, (_, index) => `case ${index + 1}`);
const refused = (reason: string) => ({ error: { reason } });

interface Row {
  name: string;
  capture: Capture;
  expected: object;
  /** A member with the `write` role, unless given. */
  caller?: "reader" | "stranger";
  public?: boolean;
  /** Replaces the repository's name in the request. */
  repositoryName?: string;
  /** The title of an issue that is there already. */
  existing?: string;
}

const ROWS: Row[] = [
  {
    name: "a sentence alone",
    capture: { problem: "  add dark mode. " },
    expected: {
      outcome: "created",
      issue: {
        id: "t-1",
        title: "Add dark mode",
        description: sections("add dark mode."),
        status: "open",
        priority: "2",
      },
      similar: [],
      dropped_criteria: [],
      commented: false,
    },
  },
  {
    name: "all three sections, with CRLF and list marks",
    capture: {
      problem: "export fails on big files, e.g. 2 GB. Always.  \r\n\r\n\r\nSince Monday.",
      current_behavior: " A 500 ",
      acceptance_criteria: ["- [x] it works", "--force works", " ", "2. -5 is refused"],
    },
    expected: {
      issue: {
        title: "Export fails on big files, e.g. 2 GB",
        description: sections(
          "export fails on big files, e.g. 2 GB. Always.\n\nSince Monday.",
          "A 500",
          "- [ ] it works\n- [ ] --force works\n- [ ] -5 is refused",
        ),
        acceptance_criteria: "it works\n--force works\n-5 is refused",
      },
    },
  },
  {
    name: "fourteen criteria in one string",
    capture: { problem: "Many cases", acceptance_criteria: fourteen.join("\r\n") },
    expected: {
      issue: { acceptance_criteria: fourteen.slice(0, 12).join("\n") },
      dropped_criteria: ["case 13", "case 14"],
    },
  },
  {
    name: "a long sentence without spaces",
    capture: { problem: `${"登录👍🏽".repeat(30)}。请修复` },
    expected: { issue: { title: "登录👍🏽".repeat(24) } },
  },
  {
    name: "a preview",
    capture: { problem: "add dark mode", preview: true },
    expected: { outcome: "created", issue: { id: "", title: "Add dark mode", description: sections("add dark mode") } },
  },
  {
    name: "an issue that exists",
    existing: "Add dark mode",
    capture: { problem: "add  dark mode!" },
    expected: { outcome: "existing", issue: { id: "t-1", title: "Add dark mode" }, similar: [] },
  },
  {
    name: "an issue that is only alike",
    existing: "Search is slow",
    capture: { problem: "Search is slow on mobile" },
    expected: { outcome: "created", similar: [{ id: "t-1", title: "Search is slow", status: "open" }] },
  },
  {
    name: "a preview of an issue that is only alike",
    existing: "Search is slow",
    capture: { problem: "Search is slow on mobile", preview: true },
    expected: { outcome: "created", similar: [{ id: "t-1", title: "Search is slow", status: "open" }] },
  },
  { name: "a blank problem", capture: { problem: " \n" }, expected: refused("blank_problem_statement") },
  { name: "a long problem", capture: { problem: "é".repeat(2001) }, expected: refused("problem_statement_too_long") },
  {
    name: "a long current behavior",
    capture: { problem: "Slow", current_behavior: "x".repeat(4001) },
    expected: refused("section_too_long"),
  },
  {
    name: "a long criterion",
    capture: { problem: "Slow", acceptance_criteria: ["x".repeat(4001)] },
    expected: refused("section_too_long"),
  },
  {
    name: "a repository name of 101 bytes",
    repositoryName: "x".repeat(101),
    capture: { problem: "Slow" },
    expected: refused("invalid_repository"),
  },
  {
    name: "a reader, of an issue that exists",
    caller: "reader",
    existing: "Slow",
    capture: { problem: "Slow", preview: true },
    expected: refused("repository_write_access_required"),
  },
  {
    name: "a stranger to a public repository",
    caller: "stranger",
    public: true,
    capture: { problem: "Slow" },
    expected: refused("repository_write_access_required"),
  },
  {
    name: "a stranger to a private repository, before their input is judged",
    caller: "stranger",
    capture: { problem: " " },
    expected: refused("repository_not_found"),
  },
];

async function tokenFor({ caller }: Row, repository: Repository) {
  const member = caller === "stranger" ? undefined : repository;
  return (await stack.newAccount(member, caller === "reader" ? "read" : "write")).token;
}

/** Leaves out what differs from run to run. gRPC has `metadata` as text, and JSON as a value. */
function comparable(answer: Json, { name }: Repository, stored: boolean) {
  const unsteady = new Set(["created_at", "updated_at", "created_by", "metadata"]);
  const text = JSON.stringify(answer, (key, value) => {
    // A score depends on whether the index, which is searched while the issue is filed, has that issue yet.
    if (key === "score" && stored) return value > 0 && value <= 1;
    return unsteady.has(key) ? undefined : value;
  });
  return JSON.parse(text.replaceAll(name, "NAME"));
}

test.each(ROWS)("$name gets one answer on every surface", async (row) => {
  const answers: Record<string, Json> = {};
  for (const [surface, send] of Object.entries(SURFACES)) {
    const repository = await stack.newRepository({ public: row.public });
    if (row.existing) {
      await stack.call("TrackerService/CreateIssue", { ...repository, fields: { title: row.existing } });
      // This waits for the index, which a capture does not.
      await stack.call("CaptureService/FindSimilar", { ...repository, text: row.existing });
    }
    const named = { ...repository, name: row.repositoryName ?? repository.name };
    const answer = await send(stack, await tokenFor(row, repository), named, row.capture);
    expect(answer, surface).toMatchObject(row.expected);
    const stored = answer.outcome === "created" && !row.capture.preview;
    answers[surface] = comparable(answer, repository, stored);

    const { total } = await stack.call("TrackerService/ListIssues", repository);
    expect(total, surface).toBe(Number(stored) + Number(row.existing !== undefined));
  }
  const { HTTP } = answers;
  expect(answers).toEqual({ gRPC: HTTP, HTTP, MCP: HTTP, CLI: HTTP });
});

test.each(Object.entries(SURFACES))("over %s, a private repository looks like a missing one", async (surface, send) => {
  const { token } = await stack.newAccount();
  const repository = { owner: "acme", name: `secret-${surface}` };
  const whileMissing = await send(stack, token, repository, { problem: "Add dark mode" });
  await stack.call("AccessService/CreateRepository", repository);
  await stack.call("CaptureService/CaptureIssue", { ...repository, problem: "Add dark mode" });

  expect(whileMissing).toMatchObject(refused("repository_not_found"));
  expect(await send(stack, token, repository, { problem: "Add dark mode" })).toEqual(whileMissing);
});
