import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { expectRefusal, jsonl } from "../tracker/tracker.js";
import { newSourceFolder, startMirror, task, todo } from "./mirror.js";

const stack = useStack({ services: ["tracker-projection", "capture"] });

async function markdown(files: Record<string, string | Uint8Array>, settings: object = {}) {
  const folder = newSourceFolder(files);
  const config = { kind: "markdown", path: folder.path, ...settings };
  return { folder, config, mirror: await startMirror(stack, { s: config }) };
}

const windows = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
const SAVED = {
  clean: (text: string) => Buffer.from(text),
  notepad: (text: string) => Buffer.from(windows(text)),
  powershell: (text: string) => Buffer.from(windows(text), "utf16le"),
  bigEndian: (text: string) => Buffer.from(windows(text), "utf16le").swap16(),
};

describe("a Markdown folder", () => {
  test("Backlog.md's dependencies block until their task is done or moved away", async () => {
    const toDo = (dependencies: string) => task(`status: To Do\ndependencies: [${dependencies}]`);
    const files = {
      "completed/task-1 - Done.md": task("status: Done"),
      "tasks/task-2 - First.md": toDo("task-1"),
      "tasks/task-3 - Second.md": toDo("TASK-02"),
    };
    const { folder, mirror } = await markdown(files, { status_mapping: { "To Do": "todo", Done: "done" } });
    expect(await mirror.ready()).toEqual(["s:task-2 - First"]);
    renameSync(folder.at("tasks/task-2 - First.md"), folder.at("completed/task-2 - First.md"));
    expect((await mirror.sync("s", { incremental: true })).source).toMatchObject({ faults: [], warnings: [] });
    expect(await mirror.ready()).toEqual(["s:task-3 - Second"]);
  });

  test("a folder with no task, and a status that is not mapped, each give a warning", async () => {
    const { folder, mirror } = await markdown({ "task.md": todo() });
    expect((await mirror.sync()).source.warnings).toEqual([expect.stringContaining("no readable task")]);
    folder.write("tasks/a.md", task("status: To Do"));
    expect((await mirror.sync()).source.warnings).toEqual([
      expect.stringContaining('"To Do" is not mapped, so 1 item'),
    ]);
  });

  test("a malformed file is named with its line, keeps its last good state, and stops no other", async () => {
    const { folder, mirror } = await markdown({
      "tasks/a.md": todo("title: Good"),
      "documents/d.md": todo(),
      "tasks/a.md.onetaskgraph-staging": "",
    });
    folder.write("tasks/a.md", "---\ntitle: Bad\nlabels: [a]\nlabels: [b]\n---\n");
    folder.write("tasks/b.MD", todo());
    folder.write("tasks/long.md", todo(`title: ${"x".repeat(2001)}`));
    folder.write("tasks/latin.md", Buffer.from(todo("title: caf\xe9"), "latin1"));
    const faults = [
      /^tasks\/a\.md, line 4: /,
      /^tasks\/latin\.md: .*save it as UTF-8/,
      /^s:long .*title is over 2,000/,
    ];
    for (const incremental of [false, true]) {
      expect((await mirror.sync("s", { incremental })).source).toMatchObject({
        error: "",
        faults: faults.map((words) => expect.stringMatching(words)),
      });
    }
    expect([await mirror.ids(), (await mirror.issue("s:a")).title]).toEqual([["s:a", "s:b"], "Good"]);
    for (const name of ["a", "latin", "long"]) folder.write(`tasks/${name}.md`, todo());
    expect((await mirror.sync()).source.faults).toEqual([]);
    expect(await mirror.ids()).toHaveLength(4);
  });

  test("files as Windows saves them read as a clean one does, and a close changes their status line alone", async () => {
    const text = task('title: "Größe"  # keep\nstatus:   todo # was doing\nlabels:\n  - a', "\nOne\n\nstatus: todo\n");
    const files = Object.entries(SAVED).map(([name, save]) => [`tasks/${name}.md`, save(text)]);
    const { folder, mirror } = await markdown(Object.fromEntries(files), { write_back: true });
    const tasks = (await mirror.ask("ListTasks")).tasks.map(({ id, issue_id, handle, ...rest }) => rest);
    expect(tasks).toEqual(Array(4).fill(tasks[0]));
    expect(tasks[0]).toMatchObject({ title: "Größe", content: "One\n\nstatus: todo" });

    chmodSync(folder.at("tasks/clean.md"), 0o640);
    for (const name of Object.keys(SAVED)) await mirror.call("CloseIssue", { id: `s:${name}`, reason: "Fixed" });
    await mirror.sync();
    for (const [name, save] of Object.entries(SAVED)) {
      expect(readFileSync(folder.at(`tasks/${name}.md`))).toEqual(save(text.replace("todo #", "done #")));
    }
    expect(statSync(folder.at("tasks/clean.md")).mode & 0o777).toBe(0o640);
  });

  test("links lead nowhere outside it, for reading or for writing, and never round in a circle", async () => {
    const outside = newSourceFolder({ "secret.md": todo("title: Secret"), "more/x.md": todo("title: Secret") });
    const { folder, mirror } = await markdown({ "tasks/a.md": todo(), "shared/b.md": todo() }, { write_back: true });
    symlinkSync(outside.at("secret.md"), folder.at("tasks/file.md"));
    symlinkSync(outside.at("more"), folder.at("tasks/folder"));
    symlinkSync(outside.path, folder.at("projects"));
    symlinkSync("../shared/b.md", folder.at("tasks/inside.md"));
    symlinkSync(".", folder.at("tasks/loop"));
    const { faults } = (await mirror.sync()).source;
    expect(faults.toSorted()).toEqual(
      ["projects", "tasks/file.md", "tasks/folder"].map((name) =>
        expect.stringContaining(`${name}: it is a link that leads out`),
      ),
    );
    expect(await mirror.ids()).toEqual(["s:a", "s:inside"]);

    rmSync(folder.at("tasks/a.md"));
    symlinkSync(outside.at("secret.md"), folder.at("tasks/a.md"));
    await mirror.call("CloseIssue", { id: "s:a" });
    expect((await mirror.sync()).source.faults).toContainEqual(expect.stringMatching(/^The close of s:a .*leads out/));
    expect(readFileSync(outside.at("secret.md"), "utf8")).toBe(todo("title: Secret"));
  });

  test("a missing tasks/ deletes nothing, and an empty one does", async () => {
    const { folder, mirror } = await markdown({ "tasks/a.md": todo() });
    renameSync(folder.at("tasks"), folder.at("away"));
    expect(await mirror.sync()).toMatchObject({
      deleted: 0,
      source: { faults: [expect.stringContaining("tasks/ is missing")] },
    });
    mkdirSync(folder.at("tasks"));
    expect(await mirror.sync()).toMatchObject({ deleted: 1, source: { faults: [] } });
  });

  test("a missing subfolder deletes nothing until that has lasted, and an empty one does at once", async () => {
    const files = { "tasks/api/v1/a.md": todo(), "tasks/web/b.md": todo() };
    const { folder, config, mirror } = await markdown(files);
    const heads = await mirror.heads();
    const kept = { deleted: 0, source: { faults: [expect.stringContaining("tasks/api/v1/ is missing")] } };
    renameSync(folder.at("tasks/api"), folder.at("away"));
    for (const incremental of [true, false]) expect(await mirror.sync("s", { incremental })).toMatchObject(kept);
    renameSync(folder.at("away"), folder.at("tasks/api"));
    expect([(await mirror.sync()).source.faults, await mirror.heads()]).toEqual([[], heads]);

    rmSync(folder.at("tasks/api"), { recursive: true });
    rmSync(folder.at("tasks/web/b.md"));
    expect(await mirror.sync()).toMatchObject({ ...kept, deleted: 1 });
    await mirror.restart({ s: { ...config, delete_after: "100ms" } });
    await expect.poll(async () => (await mirror.sync()).source).toMatchObject({ tasks: 0, faults: [] });
  });

  test("a task waits for a project that is missing", async () => {
    const { folder, mirror } = await markdown({ "tasks/a.md": todo("project: launch") });
    const reasons = async () => (await mirror.call("ExplainIssue", { id: "s:a" })).reasons;
    const unresolved = [[], [expect.stringContaining("s/project:launch is unresolved")]];
    expect([await mirror.ready(), await reasons()]).toEqual(unresolved);
    folder.write("projects/launch.md", todo());
    await mirror.sync();
    expect(await mirror.ready()).toContain("s:a");
    rmSync(folder.at("projects/launch.md"));
    await mirror.sync();
    expect([await mirror.ready(), await reasons()]).toEqual(unresolved);
  });

  test("is watched, and switching write_back on does not replay the past", async () => {
    const { folder, config, mirror } = await markdown({ "tasks/a.md": todo() }, { interval: "100ms" });
    await mirror.call("CloseIssue", { id: "s:a" });
    folder.write("tasks/b.md", todo());
    await expect.poll(() => mirror.ready()).toEqual(["s:b"]);
    await mirror.restart({ s: { ...config, write_back: true } });
    const { lease } = await mirror.call("ClaimWork", { id: "s:b" });
    await expect
      .poll(
        async () =>
          (await mirror.database.query("select from sources.items where id = 'b' and status = 'in-progress'")).rowCount,
      )
      .toBe(1);
    await mirror.call("RenewLease", { id: "s:b", lease: lease.id, ttl: "1s" });
    await expect.poll(() => readFileSync(folder.at("tasks/b.md"), "utf8")).toBe(todo());
    await expect.poll(() => mirror.ready()).toEqual(["s:b"]);
    expect(readFileSync(folder.at("tasks/a.md"), "utf8")).toBe(todo());
  });
});

test("a beads file keeps its own ready rule, and a bad or empty one deletes nothing", async () => {
  const issue = (id: string, fields: object = {}) => ({ id, title: id, status: "open", priority: 1, ...fields });
  const records = [
    issue("dangling", { dependencies: [{ depends_on_id: "gone", type: "blocks" }] }),
    issue("gone", { status: "tombstone" }),
    issue("pinned", { pinned: true }),
    issue("later", { defer_until: "2999-01-01T00:00:00Z" }),
    issue("odd", { status: "triaged" }),
  ];
  const folder = newSourceFolder({ "issues.jsonl": SAVED.powershell(jsonl(records)) });
  const mirror = await startMirror(stack, { s: { kind: "beads", path: folder.at("issues.jsonl"), write_back: true } });
  expect(await mirror.ready()).toEqual(["s:dangling"]);
  expect(await mirror.call("GetIssue", { id: "s:dangling" })).toMatchObject({
    issue: { priority: "1" },
    depends_on: [{ status: "missing" }],
  });

  await mirror.call("CloseIssue", { id: "s:odd" });
  await mirror.sync();
  const lines = readFileSync(folder.at("issues.jsonl"), "utf16le").split("\r\n");
  expect(lines.slice(0, 4)).toEqual(windows(jsonl(records)).split("\r\n").slice(0, 4));
  expect(JSON.parse(lines[4])).toMatchObject({ id: "odd", status: "closed", closed_at: expect.any(String) });

  for (const [text, fault] of [
    [`${jsonl([issue("new")])}{"id":`, "issues.jsonl, line 2 is not valid JSON"],
    ["", "is empty"],
  ]) {
    folder.write("issues.jsonl", text);
    expect(await mirror.sync()).toMatchObject({
      deleted: 0,
      source: { tasks: 5, faults: [expect.stringContaining(fault)] },
    });
  }
});

test("a beads file that is cut at the end of a line changes nothing, until that has lasted", async () => {
  const waits = (id: string, depends_on_id: string, type: string) => ({
    id,
    title: id,
    dependencies: [{ depends_on_id, type }],
  });
  const first = [waits("a", "b", "blocks"), waits("child", "epic", "parent-child")];
  const rest = [
    { id: "b", title: "b" },
    { ...waits("epic", "b", "blocks"), issue_type: "epic" },
  ];
  const folder = newSourceFolder({ "issues.jsonl": jsonl([...first, ...rest]) });
  // Longer than a file counts as just changed, so that only the lapse has it read again.
  const config = { kind: "beads", path: folder.at("issues.jsonl"), delete_after: "3s" };
  const mirror = await startMirror(stack, { s: config });
  const heads = await mirror.heads();
  folder.write("issues.jsonl", jsonl(first));
  const sync = async () => (await mirror.sync("s", { incremental: true })).source;
  expect((await sync()).faults).toEqual([expect.stringContaining("has lost 2 issues with no tombstone")]);
  expect([await mirror.ready(), await mirror.heads()]).toEqual([["s:b"], heads]);
  await expect.poll(sync, { interval: 500 }).toMatchObject({ tasks: 2, projects: 0, faults: [] });
  expect((await mirror.ready()).sort()).toEqual(["s:a", "s:child"]);
});

test("a beads blocker whose line breaks goes on blocking", async () => {
  const waits = jsonl([{ id: "a", title: "a", dependencies: [{ depends_on_id: "b", type: "blocks" }] }]);
  const folder = newSourceFolder({ "issues.jsonl": `${waits}{"id":"b","title":` });
  const mirror = await startMirror(stack, { s: { kind: "beads", path: folder.at("issues.jsonl") } });
  expect([await mirror.ids(), await mirror.ready()]).toEqual([["s:a"], []]);
});

describe("in the tracker", () => {
  test("only todo can be ready, whatever word the source has for a status", async () => {
    const words = ["todo", "backlog", "open", "pinned", "tombstone", "doing", "done", "cancelled"];
    const files = words.map((word) => [`tasks/${word}.md`, task(`status: ${word}`)]);
    const { mirror } = await markdown({ ...Object.fromEntries(files), "tasks/waits.md": todo("depends_on: [pinned]") });
    expect(await mirror.ready()).toEqual(["s:todo"]);
    expect(await mirror.ids({ status: "open" })).toEqual([
      "s:backlog",
      "s:open",
      "s:pinned",
      "s:todo",
      "s:tombstone",
      "s:waits",
    ]);
    expect([await mirror.ids({ status: "in_progress" }), await mirror.ids({ status: "closed" })]).toEqual([
      ["s:doing"],
      ["s:cancelled", "s:done"],
    ]);
    await expectRefusal(mirror.call("ClaimWork", { id: "s:open" }), "issue_not_ready", "counts as unknown");
    await mirror.call("CloseIssue", { id: "s:backlog" });
    expect((await mirror.call("ReopenIssue", { id: "s:backlog" })).issue).toMatchObject({
      status: "backlog",
      ready: false,
    });
  });

  test("an edge to an item not seen yet blocks until that is there and closed", async () => {
    const { folder, mirror } = await markdown({
      "tasks/a.md": todo("depends_on: ['x:y', {id: 'no:z', kind: related}]"),
    });
    expect(await mirror.call("ExplainIssue", { id: "s:a" })).toMatchObject({
      reasons: ["It is blocked by s:x:y.", expect.stringContaining("s:x:y is unresolved")],
      root_blockers: [{ id: "s:x:y", status: "unresolved" }],
    });
    folder.write("tasks/x:y.md", task("status: done"));
    await mirror.sync();
    expect(await mirror.ready()).toEqual(["s:a"]);
  });

  test("the source owns its fields and edges, and what is Muster's survives a sync and a deletion", async () => {
    const keys = "url: https://plans.test/a\nproject: a\ndepends_on: [b]";
    const { folder, mirror } = await markdown({
      "tasks/a.md": todo(keys),
      "tasks/b.md": task("status: done\npriority: high"),
      "tasks/c.md": task("status: doing"),
      "projects/a.md": todo(),
    });
    const [id, mine] = ["s:a", await mirror.create("Mine", { status: "closed" })];
    const edits = [
      { title: "x" },
      { description: "x" },
      { status: "blocked" },
      { issue_type: "bug" },
      { metadata: 1 },
      { external_ref: "x" },
    ];
    for (const fields of edits)
      await expectRefusal(mirror.update(id, fields), "owned_by_source", "https://plans.test/a");
    for (const [method, request] of [
      ["UpdateIssue", { id, add_labels: ["x"] }],
      ["UpdateIssue", { id, parent: mine }],
      ["UpdateIssue", { id: "s:b", fields: { priority: "4" } }],
      ["RemoveEdge", { from: id, to: "s:b" }],
      ["DeleteIssue", { id }],
      ["ReopenIssue", { id: "s:b" }],
      ["ReleaseIssue", { id: "s:c" }],
    ] as const) {
      await expectRefusal(mirror.call(method, request), "owned_by_source");
    }

    await mirror.update(id, { priority: "0", notes: "Mine" });
    await mirror.call("AddEdge", { from: id, to: mine });
    await mirror.call("AddEdge", { from: id, to: "s:c", type: "related" });
    await mirror.call("AddComment", { id, text: "Noted" });
    const { lease } = await mirror.call("ClaimWork", { id });
    for (const text of [
      task("status: backlog\ndepends_on: [{id: c, kind: related}]"),
      task("status: backlog\ntitle: New"),
    ]) {
      folder.write("tasks/a.md", text);
      await mirror.sync();
    }
    const kept = { comments: [{ text: "Noted" }], depends_on: [{ issue_id: mine }, { issue_id: "s:c" }] };
    expect(await mirror.call("GetIssue", { id })).toMatchObject({
      ...kept,
      issue: { title: "New", status: "in_progress", priority: "0", notes: "Mine" },
    });
    expect((await mirror.call("ReleaseIssue", { id, lease: lease.id })).issue).toMatchObject({
      status: "backlog",
      ready: false,
    });

    rmSync(folder.at("tasks/a.md"));
    await mirror.sync();
    await expectRefusal(mirror.issue(id), "issue_not_found");
    folder.write("tasks/a.md", todo());
    await mirror.sync();
    expect(await mirror.call("GetIssue", { id })).toMatchObject({ ...kept, issue: { ready: true } });
  });

  test("items are found by search and as duplicates, stay out of an export, and take no import", async () => {
    const { folder, mirror } = await markdown({
      "tasks/a.md": task("status: todo\ntitle: Invoices round the tax wrongly", "By one cent."),
    });
    const similar = async () =>
      (await stack.call("CaptureService/FindSimilar", { ...mirror.repository, text: "invoices round tax wrongly" }))
        .similar;
    expect((await mirror.call("SearchIssues", { q: "cent" })).total).toBe(1);
    await expect.poll(similar).toMatchObject([{ id: "s:a", status: "todo" }]);

    await mirror.create("Mine", { depends_on: ["s:a"] });
    const exported = await mirror.export();
    expect(exported).toMatchObject([{ id: "t-1", dependencies: [{ depends_on_id: "s:a" }] }]);
    const lines = [...exported, { id: "s:a", title: "Taken over" }, { id: "s:b", title: "Here first" }];
    expect(await mirror.import(lines, { overwrite: true })).toMatchObject({
      unchanged: 1,
      conflicts: [{ id: "s:a", reason: "owned_by_source" }],
    });

    rmSync(folder.at("tasks/a.md"));
    folder.write("tasks/b.md", todo());
    expect((await mirror.sync()).source.faults).toEqual([expect.stringContaining("an imported issue has its id")]);
    expect((await mirror.issue("t-1")).ready).toBe(true);
    await expect.poll(similar).toEqual([]);
  });

  test("an edge reaches a source of another repository, and tells nothing to who cannot see that", async () => {
    const { owner, name } = await stack.newRepository();
    const [near, far] = [newSourceFolder({ "tasks/a.md": todo("depends_on: [{id: 'far:b'}]") }), newSourceFolder()];
    const mirror = await startMirror(stack, { near: { kind: "markdown", path: near.path } });
    await mirror.restart({
      near: { kind: "markdown", path: near.path },
      far: { kind: "markdown", path: far.path, repository: `${owner}/${name}` },
    });
    await mirror.syncAll();
    const link = async (options?: object) => (await mirror.call("GetIssue", { id: "near:a" }, options)).depends_on;
    expect([await mirror.ready(), await link()]).toMatchObject([
      [],
      [{ issue_id: `${owner}/${name}#far:b`, status: "unresolved" }],
    ]);
    far.write("tasks/b.md", task("status: done"));
    await mirror.sync("far");
    await expect.poll(() => mirror.ready()).toEqual(["near:a"]);

    const outsider = await stack.newAccount(mirror.repository, "read");
    const across = (method: string, request: object = {}) => stack.call(`SourceService/${method}`, request, outsider);
    expect(await link(outsider)).toMatchObject([{ issue_id: "(hidden)", title: "" }]);
    expect((await across("ListSources")).sources).toMatchObject([{ name: "near" }]);
    expect((await across("ListTasks")).tasks).toMatchObject([{ id: "a" }]);
    expect((await across("ListEdges")).edges).toMatchObject([{ resolved: false }]);
    await expectRefusal(across("GetTask", { id: "far:b" }), "not_found");
    await expectRefusal(mirror.ask("SyncSource", { source: "far" }), "source_not_found");
  });

  test("a crash between the two services loses nothing and repeats nothing", async () => {
    const { folder, mirror } = await markdown({ "tasks/a.md": todo() });
    const heads = await mirror.heads();
    for (const statement of ["insert", "delete"] as const) {
      const mend = await mirror.cutOff(statement, "undelivered");
      folder.write(`tasks/${statement}.md`, todo());
      expect((await mirror.sync()).source.error).toContain("PostgreSQL");
      await mend();
      await mirror.restart();
      await mirror.sync("s", { incremental: true });
    }
    expect([await mirror.ids(), await mirror.heads()]).toEqual([
      ["s:a", "s:delete", "s:insert"],
      heads.map((head) => head + 2),
    ]);
  });

  test("a source that leaves the configuration keeps its issues until it is forgotten", async () => {
    const { mirror } = await markdown({ "tasks/a.md": todo() });
    await expectRefusal(mirror.ask("ForgetSource", { source: "s" }), "invalid_argument", "still configured");
    await mirror.restart({});
    expect([await mirror.source("s"), await mirror.ids()]).toMatchObject([{ configured: false, tasks: 1 }, ["s:a"]]);
    await expectRefusal(mirror.sync("s"), "source_not_found", "no longer configured");
    expect(await mirror.ask("ForgetSource", { source: "s" })).toEqual({ deleted: 1 });
    expect([await mirror.source("s"), await mirror.ids()]).toEqual([undefined, []]);
  });
});

test("SourceService filters and pages across sources", async () => {
  const one = newSourceFolder({
    "tasks/a.md": task(
      "status: todo\nlabels: [{id: 7, name: Bug, color: red}]\nproject: p\nrepositories: [h.test/o/a]\ndepends_on: [b]",
      "100% Überfällig",
    ),
    "tasks/b.md": task("status: done\nlabels: [ui]\ndepends_on: [{id: 'two:a'}]\nowner: {name: x}"),
    "projects/p.md": todo(),
  });
  const two = newSourceFolder({ "tasks/a.md": todo("labels: [bug]") });
  const mirror = await startMirror(stack, {
    one: { kind: "markdown", path: one.path },
    two: { kind: "markdown", path: two.path },
  });
  const found = async (filter: object) =>
    (await mirror.ask("ListTasks", { filter })).tasks.map(({ issue_id }) => issue_id).join(" ");
  for (const [filter, ids] of [
    [{ source: "two" }, "two:a"],
    [{ category: "Done" }, "one:b"],
    [{ label: "BUG" }, "one:a two:a"],
    [{ project: "p" }, "one:a"],
    [{ no_project: true }, "one:b two:a"],
    [{ origin: "h.test/o/a" }, "one:a"],
    [{ text: "% über" }, "one:a"],
    [{ text: "_" }, ""],
    [{ label: "bug", source: "one" }, "one:a"],
  ] as const) {
    expect([filter, await found(filter)]).toEqual([filter, ids]);
  }
  await expectRefusal(found({ category: "open" }), "invalid_argument", "backlog, todo");
  await expectRefusal(found({ project: "p", no_project: true }), "invalid_argument");
  await expectRefusal(mirror.task("a"), "invalid_argument", "<source>:<native>");
  expect((await mirror.task("one:b")).other_keys).toEqual({ owner: { name: "x" } });

  for (const [method, list, total] of [
    ["ListTasks", "tasks", 3],
    ["ListLabels", "labels", 3],
    ["ListEdges", "edges", 2],
  ] as const) {
    const singly = [];
    let page_token = "";
    do {
      const page = await mirror.ask(method, { limit: 1, page_token });
      singly.push(...page[list]);
      page_token = page.next_page_token;
    } while (page_token);
    expect([singly.length, singly]).toEqual([total, (await mirror.ask(method))[list]]);
  }
  expect((await mirror.ask("ListLabels", { source: "one" })).labels).toMatchObject([
    { id: "7", name: "Bug", color: "red" },
    { name: "ui" },
  ]);
  expect((await mirror.ask("ListEdges", { id: "two:a", direction: "depended-on-by" })).edges).toMatchObject([
    { from: { source: "one", id: "b" } },
  ]);
});
