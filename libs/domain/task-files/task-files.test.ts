import { expect, test } from "vitest";
import { readBacklog } from "./backlog.js";
import { readSpecKit } from "./spec-kit.js";
import { toBeadsLines } from "./task.js";
import { readTaskMaster } from "./task-master.js";

const file = (name, yaml, body = "", folder = "tasks") => ({ folder, name, text: `---\n${yaml}\n---\n${body}` });

test("a Backlog.md task has its fields, also with CRLF and without the quotes that YAML needs", () => {
  const yaml = `id: BACK-07.10
title: Login: add it
status: Doing Later
assignee: [@ann, @bo]
priority: High
type: Bug
milestone: v1
created_date: '2030-01-02 03:04'
parent_task_id: back-7
dependencies: [7.10, BACK-2]`;
  const body = `## Description
<!-- SECTION:DESCRIPTION:BEGIN -->
Why
## Implementation Plan
<!-- SECTION:DESCRIPTION:END -->
## Acceptance Criteria
- [x] #1 Works
## Implementation Notes
Seen
## Links
None`;
  const given = file("back-7.10 - Login.md", yaml, body);
  const readme = { folder: "tasks", name: "readme.md", text: "Hello" };
  expect(readBacklog([{ ...given, text: given.text.replaceAll("\n", "\r\n") }, readme], "")).toMatchObject({
    warnings: [],
    tasks: [
      {
        id: "back-7.10",
        title: "Login: add it",
        status: "doing_later",
        issue_type: "bug",
        assignee: "ann",
        priority: 1,
        labels: ["milestone:v1", "assignee:bo"],
        created_at: "2030-01-02T03:04:00Z",
        parent: "back-7",
        blockers: ["back-7.10", "back-2"],
        description: "Why\n## Implementation Plan\n## Links\nNone",
        acceptance_criteria: "- [x] Works",
        notes: "Seen",
      },
    ],
  });
});

test("a Backlog.md project's own statuses and its folders decide what is open", () => {
  const files = [
    file("t-1 - A.md", "status: New"),
    file("t-2 - B.md", "status: shipped"),
    file("d-1 - C.md", "status: New", "", "drafts"),
    file("t-1 - Old.md", "status: New", "", "archive/tasks"),
    file("t-3 - Old.md", "status: New", "", "archive/tasks"),
  ];
  const { tasks } = readBacklog(files, "statuses: [New, Testing, Shipped]");
  expect(tasks.map(({ id, status }) => `${id} ${status}`)).toEqual([
    "t-1 open",
    "t-2 closed",
    "d-1 deferred",
    "t-3 closed",
  ]);
});

test("no-break spaces in front matter are read as spaces", () => {
  const yaml = "status: To Do\npriority: low\ndependencies:\n  - t-2".replaceAll(" ", "\u00a0");
  expect(readBacklog([file("t-1 - A.md", yaml)], "").tasks).toMatchObject([
    { status: "open", priority: 3, blockers: ["t-2"] },
  ]);
});

test("broken YAML and a repeated id are refused with the file's name", () => {
  expect(() => readBacklog([file("t-1 - A.md", "labels: [a\nstatus: x")], "")).toThrow("tasks/t-1 - A.md, line");
  expect(() => readBacklog([file("t-1 - A.md", "a: b"), file("T-01 - B.md", "a: b")], "")).toThrow("the same id");
  const twice = { tasks: [1, "1"].map((id) => ({ id, title: "A" })) };
  expect(() => readTaskMaster("tasks.json", twice)).toThrow("two tasks with the id 1");
  expect(() => readSpecKit("tasks.md", "f", "- [ ] T1 A\n- [ ] T1 B")).toThrow("line 2");
});

test("a task that depends on its own subtask does not block that subtask", () => {
  const tasks = [{ id: 1, title: "A", dependencies: ["1.1"], subtasks: [{ id: 1, title: "B" }] }];
  const lines = toBeadsLines(readTaskMaster("tasks.json", { tasks }).tasks).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).dependencies)).toMatchObject([
    [{ type: "blocks" }],
    [{ type: "related" }],
  ]);
});

test("spec-kit's tasks wait in order, except for [P] neighbours and user stories", () => {
  const markdown = `# Tasks: Login
## Phase 1: Setup
- [ ] T1 Start
- [x] T2 Done early
- [ ] T3 [P] Lint
- [ ] T4 [P] Format
  with the usual rules
## Phase 2: User Story 1 - Sign in (Priority: P1)
- [ ] **T5** [US1] Form
## Phase 3: User Story 2 - Sign out (Priority: P3)
- [ ] T6 [P] [US2] Button
### Later
- [ ] T7 [P] [US2] Menu (depends on T1 and T5)
## Phase 4: Polish
- [ ] T8 Docs
- [ ] Celebrate
\`\`\`
- [ ] T9 An example
\`\`\``;
  const { tasks, warnings } = readSpecKit("tasks.md", "f", markdown);
  const brief = tasks.map(({ id, priority, blockers }) =>
    `${id} P${priority} ${blockers}`.replaceAll("spec-f-", "").trim(),
  );
  expect(brief).toEqual([
    "spec-f P2",
    "T1 P2",
    "T2 P2 T1",
    "T3 P2 T1,T2",
    "T4 P2 T1,T2",
    "T5 P1 T3,T4",
    "T6 P3 T3,T4",
    "T7 P3 T6,T1,T5",
    "T8 P2 T5,T7",
  ]);
  expect(tasks.slice(4, 6)).toMatchObject([
    { title: "Format", description: "Format\nwith the usual rules" },
    { title: "Form", labels: ["phase:2", "US1"] },
  ]);
  expect(warnings).toEqual([expect.stringContaining("line 16")]);
  const pasted = readSpecKit("tasks.md", "f", markdown.replaceAll(" ", "\u00a0")).tasks;
  expect(pasted.map(({ blockers }) => blockers)).toEqual(tasks.map(({ blockers }) => blockers));
});
