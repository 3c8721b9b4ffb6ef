import { chmodSync, existsSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder, writeFiles } from "../support/folder.js";
import { useStack } from "../support/stack.js";
import { newSession } from "./session.js";

const stack = useStack();

const record = (id, more = {}) => ({ id, title: `Issue ${id}`, status: "open", priority: 2, ...more });
const jsonl = (...records) => records.map((line) => `${JSON.stringify(line)}\n`).join("");
const parseLines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A PATH that holds nothing but a `bd` which runs this script. */
function withBd(script) {
  const folder = newFolder({ bd: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, "bd"), 0o755);
  return { env: { PATH: folder } };
}

test("a file is tried, imported, and imported again from stdin", async () => {
  const { text, json, call } = await newSession(stack);
  const content = jsonl(record("a-1"), record("a-2", { status: "shipped" }));
  const cwd = newFolder({ "in.jsonl": content });
  expect(await text(["import", "in.jsonl", "--dry-run"], { cwd })).toContain("nothing stored: 2 created");
  expect((await call("ListIssues")).total).toBe(0);
  expect(await text(["import", "in.jsonl"], { cwd })).toMatch(
    /^Imported in.jsonl: 2 created[\s\S]*muster config status/,
  );
  expect(await json(["import", "-"], { stdin: content })).toMatchObject({ created: 0, unchanged: 2, conflicts: [] });
});

test("a conflict is listed, and --overwrite settles it", async () => {
  const { text, call } = await newSession(stack);
  await text(["import", "-"], { stdin: jsonl(record("a-1")) });
  await call("UpdateIssue", { id: "a-1", fields: { title: "Ours" } });
  const stdin = jsonl(record("a-1", { title: "Theirs" }));
  expect(await text(["import", "-"], { stdin })).toMatch(/1 conflict\n {2}a-1 {2}title /);
  await text(["import", "-", "--overwrite"], { stdin });
  expect((await call("GetIssue", { id: "a-1" })).issue.title).toBe("Theirs");
});

test("a large file goes in parts and comes back whole, and a broken last line stores nothing", async () => {
  const { json, text, refused, call, start } = await newSession(stack);
  const records = Array.from({ length: 1200 }, (_, n) => record(`a-${1000 + n}`, { description: "é登😀".repeat(500) }));
  const content = jsonl(...records);
  const cwd = newFolder({ "big.jsonl": Buffer.from(`\ufeff${content}`, "utf16le") });
  const broken = await refused(["import", "-"], { stdin: `${content}{"id": oops\n` });
  expect(broken).toEqual({ reason: "invalid_import", message: expect.stringMatching(/1,?201/) });
  expect((await call("ListIssues")).total).toBe(0);
  expect((await json(["import", "big.jsonl"], { cwd })).created).toBe(1200);

  const exported = await text(["export"]);
  expect(parseLines(exported)).toEqual(records);
  expect(await json(["export"])).toEqual({ ref: expect.any(String), jsonl: exported, next_page_token: "" });

  const { child, ended } = await start(["export"]);
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
});

test("a folder is searched for its beads file", async () => {
  const { json, refused, call } = await newSession(stack);
  const both = newFolder({
    ".beads/issues.jsonl": jsonl(record("new-1")),
    ".beads/beads.jsonl": jsonl(record("no-1")),
  });
  const older = newFolder({ ".beads/beads.jsonl": jsonl(record("old-1")) });
  expect(await json(["import", both], withBd("exit 1"))).toMatchObject({ created: 1, warnings: [] });
  await json(["import", join(older, ".beads")]);
  expect((await call("ListIssues")).issues.map(({ id }) => id).sort()).toEqual(["new-1", "old-1"]);
  expect((await refused(["import", newFolder()])).message).toContain("has no issues.jsonl");
  expect((await refused(["import", "missing.jsonl"])).message).toContain("no such file");
});

test("a Dolt store is read through bd, or else with a warning", async () => {
  const { json, refused, call } = await newSession(stack);
  const checkout = newFolder({ ".beads/embeddeddolt/x": "", ".beads/issues.jsonl": jsonl(record("stale-1")) });
  const print = (id) => `[ "$BEADS_DIR" = "$PWD/.beads" ] && echo '${JSON.stringify(record(id))}'`;
  const failing = withBd(`${print("half-1")}; echo "database is locked" >&2; exit 1`);
  expect((await refused(["import", checkout], failing)).message).toContain("database is locked");
  const recent = withBd(`[ "$*" = "export --all" ] && ${print("recent-1")}`);
  const old = withBd(`[ "$*" = export ] || { echo "unknown flag: --all" >&2; exit 1; }; ${print("old-1")}`);
  for (const bd of [recent, old])
    expect(await json(["import", checkout], bd)).toMatchObject({ created: 1, warnings: [] });
  const { warnings } = await json(["import", checkout], { env: { PATH: newFolder() } });
  expect(warnings).toEqual([expect.stringContaining("may be stale")]);
  expect((await call("ListIssues")).issues.map(({ id }) => id).sort()).toEqual(["old-1", "recent-1", "stale-1"]);
});

test("comments that bd export only counts are fetched, or else reported", async () => {
  const { json, call } = await newSession(stack);
  const checkout = newFolder({ ".beads/embeddeddolt/x": "" });
  const lines = jsonl(record("a-1", { comment_count: 1 }), record("a-2", { comment_count: 0 }));
  const comments = JSON.stringify([{ id: 1, issue_id: "a-1", author: "ann", text: "Seen twice" }], null, 2);
  const exporting = `[ "$1" = export ] && printf %s '${lines}' && exit`;
  const { warnings } = await json(["import", checkout], withBd(`${exporting}; exit 1`));
  expect(warnings).toEqual([expect.stringContaining("does not hold their comments")]);
  const listing = withBd(`${exporting}; [ "$*" = "comments a-1 --json" ] && echo '${comments}'`);
  expect(await json(["import", checkout], listing)).toMatchObject({ updated: 1, unchanged: 1, warnings: [] });
  expect((await call("GetIssue", { id: "a-1" })).comments).toMatchObject([{ author: "ann", text: "Seen twice" }]);
});

test("an export for bd has no integer comment ids, and names the types, statuses and deletions that bd needs", async () => {
  const { run, text, json, call } = await newSession(stack);
  const comments = (id) => [{ id, author: "ann", text: "Seen" }];
  const records = (id) => [
    record("a-1", { comments: comments(id), issue_type: "spike", status: "in_review" }),
    record("a-2", { comments: comments("x"), issue_type: "it's odd", status: "On Hold" }),
    record("a-3", { comments: comments(id), issue_type: "gone", status: "tombstone", original_type: "task" }),
  ];
  await json(["import", "-"], { stdin: jsonl(...records(7), record("a-4")) });
  await call("DeleteIssue", { id: "a-4" });
  const plain = await text(["export"]);
  expect(plain).toContain(jsonl(...records(7)));

  const { stdout, stderr } = await run(["export", "--for-bd"]);
  expect(stdout).toBe(plain.replace(jsonl(...records(7)), jsonl(...records("7"))));
  expect(stderr.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/: bd config set types\.custom 'it'\\''s odd,spike'$/),
    expect.stringMatching(/: bd config set status\.custom in_review$/),
    expect.stringMatching(/cannot hold these statuses.*: 'On Hold'$/),
    expect.stringMatching(/bd delete --force ID.*: a-4$/),
  ]);
  expect(await json(["import", "-"], { stdin: stdout })).toMatchObject({ created: 0, conflicts: [] });
  expect((await call("GetIssue", { id: "a-1" })).comments).toHaveLength(1);
});

test("an edge with an empty target is skipped with a warning, and stays in the export", async () => {
  const { json, call } = await newSession(stack);
  const dependencies = [{ issue_id: "a-1", depends_on_id: "", type: "blocks" }];
  const { warnings } = await json(["import", "-"], { stdin: jsonl(record("a-1", { dependencies }), record("a-2")) });
  expect(warnings).toEqual(["Dependencies with an empty depends_on_id were skipped (line 1)."]);
  expect((await call("ReadyWork")).total).toBe(2);
  await call("AddEdge", { from: "a-1", to: "a-2" });
  const [exported] = parseLines((await call("ExportIssues")).jsonl);
  expect(exported.dependencies).toMatchObject([...dependencies, { depends_on_id: "a-2" }]);
});

test("Backlog.md, Task Master and spec-kit files import with their ready work, and merge again", async () => {
  const { json, refused, call } = await newSession(stack);
  const backlogTask = (keys) => `---\nstatus: To Do\n${keys}\n---\n`;
  const subtasks = [
    { id: 1, title: "First", status: "pending" },
    { id: 2, title: "Second", status: "pending", dependencies: [1] },
  ];
  const tasks = [
    { id: 1, title: "Done", status: "done", subtasks },
    { id: 2, title: "Next", status: "pending", dependencies: [1], subtasks },
    { id: 3, title: "Last", status: "pending", dependencies: ["2"], subtasks },
  ];
  const cwd = newFolder({
    "backlog/completed/task-1 - Done.md": backlogTask("id: TASK-1"),
    "backlog/tasks/task-2 - Next.md": backlogTask("id: TASK-2\ndependencies: [task-1]"),
    "backlog/tasks/task-3 - Last.md": backlogTask("id: TASK-3\ndependencies: [task-2]"),
    ".taskmaster/tasks/tasks.json": JSON.stringify({ master: { tasks, metadata: {} } }, null, 2),
    "specs/a/tasks.md": "## Phase 1: Setup\n- [ ] T001 First\n- [ ] T002 Second\n",
  });
  expect((await refused(["import", "."], { cwd })).message).toContain("name one of them");
  for (const path of ["backlog", ".taskmaster", "specs"])
    expect((await json(["import", path], { cwd })).warnings).toEqual([]);
  const ready = async () => (await call("ReadyWork")).issues.map(({ id }) => id).sort();
  expect(await ready()).toEqual(["spec-a", "spec-a-T001", "task-2", "tm-2", "tm-2.1"]);
  const sources = { "task-2": "a Backlog.md folder", "tm-2": "a Task Master file", "spec-a": "a spec-kit file" };
  for (const [id, source] of Object.entries(sources))
    expect((await call("GetIssue", { id })).history.at(-1).summary).toContain(`imported it from ${source}.`);

  await call("UpdateIssue", { id: "spec-a-T001", fields: { title: "Ours" } });
  writeFiles(cwd, { "specs/a/tasks.md": "## Phase 1: Setup\n- [x] T001 First\n- [ ] T002 Second\n" });
  expect(await json(["import", "specs/a/tasks.md"], { cwd })).toMatchObject({
    updated: 1,
    unchanged: 2,
    conflicts: [],
  });
  expect((await call("GetIssue", { id: "spec-a-T001" })).issue).toMatchObject({ title: "Ours", status: "closed" });
  expect(await ready()).toContain("spec-a-T002");
});

test("a file over 2 GiB is refused unread", async () => {
  const { refused } = await newSession(stack);
  const file = join(newFolder({ huge: "" }), "huge");
  truncateSync(file, 2 ** 31 + 1);
  expect(await refused(["import", file])).toEqual({ reason: "too_large", message: expect.stringContaining(file) });
});

test("export -o replaces a file, and leaves it when refused", async () => {
  const { json, refused, seed, cwd } = await newSession(stack);
  await seed("First");
  const { ref, ...written } = await json(["export", "-o", "out.jsonl"]);
  expect(written).toEqual({ file: "out.jsonl", records: 1 });
  await seed("Second");
  await json(["export", "-o", "out.jsonl", "--ref", ref]);
  await refused(["export", "-o", "out.jsonl", "--ref", "no-such-tag"]);
  expect(parseLines(readFileSync(join(cwd, "out.jsonl"), "utf8"))).toMatchObject([{ title: "First" }]);
  expect(readdirSync(cwd)).toEqual(["out.jsonl"]);
});

test("export --watch keeps a file up to date until it is interrupted", async () => {
  const { start, seed, text, cwd } = await newSession(stack);
  const file = join(cwd, "out.jsonl");
  const { child, ended } = await start(["export", "-o", file, "--watch"]);
  await expect.poll(() => existsSync(file)).toBe(true);
  for (const title of ["First", "Second, with a password"]) {
    await seed(title);
    await expect.poll(() => readFileSync(file, "utf8")).toContain(title);
  }
  await text(["redact"], { stdin: "a password" });
  await expect.poll(() => readFileSync(file, "utf8")).toContain("Second, with [redacted");
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
  expect(readdirSync(cwd)).toEqual(["out.jsonl"]);
});
