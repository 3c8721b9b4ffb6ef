import { describe, expect, test } from "vitest";
import type { Json } from "../support/call.js";
import { useStack } from "../support/stack.js";
import { withSlowWrites } from "./slow-writes.js";
import { expectRefusal, idsOf, jsonl, newTracker } from "./tracker.js";

const stack = useStack({ services: ["tracker-projection"] });

const [MONDAY, TUESDAY, WEDNESDAY] = ["2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z", "2024-01-03T00:00:00Z"];
const issue = (id: string, more: Json = {}) => ({
  id,
  title: `Issue ${id}`,
  status: "open",
  priority: 2,
  created_at: MONDAY,
  updated_at: MONDAY,
  ...more,
});
const edge = (depends_on_id: string, type = "blocks", more = {}) => ({ depends_on_id, type, ...more });
const on = (...dependencies: Json[]) => ({ dependencies });
const NOTHING = { created: 0, updated: 0, unchanged: 0, conflicts: [], warnings: [] };

describe("the ready rule", () => {
  const FUTURE = "2999-01-01T00:00:00Z";
  const anyChildren = { metadata: '{"gate":"any-children"}' };
  const kids = (...statuses: string[]) =>
    statuses.map((status, n) => issue(`k${n}`, { status, ephemeral: true, ...on(edge("p", "parent-child")) }));

  test.each<[string, boolean, Json, Json[]]>([
    ["a conditional blocker is open", false, on(edge("b", "conditional-blocks")), [issue("b")]],
    ["its blocker has a custom status", false, on(edge("b")), [issue("b", { status: "completed" })]],
    ["its blocker is pinned", true, on(edge("b")), [issue("b", { status: "pinned" })]],
    ["its blocker is a tombstone", true, on(edge("b")), [issue("b"), issue("b", { status: "tombstone" })]],
    ["its blocker is absent", true, on(edge("external:other:thing")), []],
    ["its edge is of an unknown type", true, on(edge("b", "blocked-by")), [issue("b")]],
    ["it waits for a child that is active", false, on(edge("p", "waits-for")), [issue("p"), ...kids("closed", "open")]],
    ["it waits for children that are all closed", true, on(edge("p", "waits-for")), [issue("p"), ...kids("closed")]],
    [
      "it waits for any child, and one is closed",
      true,
      on(edge("p", "waits-for", anyChildren)),
      [issue("p"), ...kids("closed", "open")],
    ],
    [
      "it waits for any child, and none is closed",
      false,
      on(edge("p", "waits-for", anyChildren)),
      [issue("p"), ...kids("open")],
    ],
    [
      "its grandparent is blocked",
      false,
      on(edge("p", "parent-child")),
      [issue("p", on(edge("g", "parent-child"))), issue("g", on(edge("b"))), issue("b")],
    ],
    [
      "a closed parent stands between it and a blocked one",
      true,
      on(edge("p", "parent-child")),
      [issue("p", { status: "closed", ...on(edge("g", "parent-child")) }), issue("g", on(edge("b"))), issue("b")],
    ],
    [
      "its parent merely has the status blocked",
      true,
      on(edge("p", "parent-child")),
      [issue("p", { status: "blocked" })],
    ],
    ["its parent is deferred", false, on(edge("p", "parent-child")), [issue("p", { status: "deferred" })]],
    [
      "only its grandparent is deferred",
      true,
      on(edge("p", "parent-child")),
      [issue("p", on(edge("g", "parent-child"))), issue("g", { defer_until: FUTURE })],
    ],
    ["it is deferred to the future", false, { defer_until: FUTURE }, []],
    ["it was deferred to a time that has passed", true, { status: "deferred", defer_until: MONDAY }, []],
    ["it is deferred with beads' unset time", false, { status: "deferred", defer_until: "0001-01-01T00:00:00Z" }, []],
    ["it is a template", false, { is_template: true }, []],
    ["it has no history", false, { no_history: true }, []],
    ["it is a gate", false, { issue_type: "gate" }, []],
    ["it is an assigned epic", true, { issue_type: "epic", assignee: "robin" }, []],
  ])("when %s, ready is %s", async (_case, ready, fields, others) => {
    const tracker = await newTracker(stack);
    await tracker.import([issue("it", fields), ...others]);
    expect((await tracker.issue("it")).ready).toBe(ready);
  });

  test("orders by priority, then by the instant to the nanosecond, then by id", async () => {
    const tracker = await newTracker(stack);
    await tracker.import([
      issue("later", { created_at: "2024-01-01T00:00:00.000000002Z" }),
      issue("b", { created_at: "2023-12-31T19:00:00.000000001-05:00" }),
      issue("B", { created_at: "2024-01-01T00:00:00.000000001Z" }),
      issue("zone", { created_at: "2024-01-01T08:00:00+09:00" }),
      issue("urgent", { priority: undefined, created_at: WEDNESDAY }),
    ]);
    expect(await tracker.ready()).toEqual(["urgent", "zone", "B", "b", "later"]);
  });

  test("parents in a ring stop blocking each other when their blocker closes", async () => {
    const tracker = await newTracker(stack);
    const { warnings } = await tracker.import([
      issue("a", on(edge("b", "parent-child"), edge("x"))),
      issue("b", on(edge("a", "parent-child"), edge("gone"))),
      issue("x"),
    ]);
    expect(warnings).toEqual([
      expect.stringMatching(/1 dangling edge.*b -> gone/),
      expect.stringMatching(/cycle.*a -> b -> a/),
    ]);
    expect(idsOf((await tracker.call("CloseIssue", { id: "x" })).unblocked)).toEqual(["a", "b"]);
  });
});

describe("reading a file", () => {
  const ODD = [
    String.raw`{"_type":"issue", "id":"a-1", "title":"NUL \u0000 and \ud800 <b>", "priority":1, "labels":["x\u0000", "\ufdd0\ufdd1"], "metadata":{"big":12345678901234567890, "f":1.50}, "created_at":"2024-01-01T09:00:00.123456789+09:00", "future_field":{"__proto__":[null]}, "comments":[{"id":"c-7","issue_id":"a-1","author":"robin","text":"é \\u0000","created_at":"2024-01-02T00:00:00Z"}], "dependencies":[{"issue_id":"a-1","depends_on_id":"nowhere","type":"blocks","thread_id":"th"}]}`,
    '{"id":"a-2","title":"","status":"tombstone","deleted_by":"robin","labels":["kept"]}',
    '{"title":"Only a title"}',
    '{"_type":"memory","key":"build","value":"Run make\\\\nthen test","source":"bd"}',
  ];
  const clean = `{"_schema":"beads-jsonl/1"}\n${ODD.join("\n")}\n`;

  test.each<[string, Uint8Array]>([
    ["as it is", Buffer.from(clean)],
    ["with a BOM", Buffer.from(`\uFEFF${clean}`)],
    ["with CRLF, blank lines and no last newline", Buffer.from(`\r\n${clean.trimEnd().replaceAll("\n", "\r\n \r\n")}`)],
    ["as UTF-16 LE", Buffer.from(`\uFEFF${clean}`, "utf16le")],
    ["as UTF-16 BE with no BOM", Buffer.from(clean, "utf16le").swap16()],
  ])("%s, it comes back line for line and appends nothing the second time", async (_form, bytes) => {
    const tracker = await newTracker(stack);
    expect(await tracker.import(bytes)).toMatchObject({ created: 3, updated: 0, unchanged: 0, conflicts: [] });
    expect(await tracker.exportText()).toBe(`${ODD.join("\n")}\n`);
    const head = await tracker.head();
    expect(await tracker.import(clean)).toMatchObject({ created: 0, updated: 0, unchanged: 3, conflicts: [] });
    expect(await tracker.head()).toBe(head);
  });

  test("odd text reads back, and an edit changes only its own part of the line", async () => {
    const tracker = await newTracker(stack);
    await tracker.import(clean);
    expect(await tracker.call("GetIssue", { id: "a-1" })).toMatchObject({
      issue: {
        title: "NUL \0 and \uFFFD <b>",
        labels: ["x\0", "\uFDD0\uFDD1"],
        created_at: "2024-01-01T00:00:00.123456789Z",
      },
      comments: [{ author: "robin", text: "é \\u0000" }],
    });
    expect(idsOf((await tracker.call("ListIssues", { filter: { label: "x\0", q: "nul \0" } })).issues)).toEqual([
      "a-1",
    ]);

    const { issue: closed } = await tracker.call("CloseIssue", { id: "a-1", reason: "Done" });
    await tracker.call("AddComment", { id: "a-1", text: "Shipped" });
    const [line = ""] = (await tracker.exportText()).split("\n");
    const original = JSON.parse(ODD[0] ?? "");
    expect(JSON.parse(line)).toEqual({
      ...original,
      status: "closed",
      close_reason: "Done",
      closed_at: closed.closed_at,
      updated_at: closed.updated_at,
      comments: [...original.comments, expect.objectContaining({ issue_id: "a-1", author: "admin", text: "Shipped" })],
    });
    expect(line).toContain('{"big":12345678901234567890, "f":1.50}');
  });

  test.each<[string, string, string | Uint8Array]>([
    ["invalid_import", "is not valid JSON", '{"id":"a-2","title":"Cut of'],
    ["invalid_import", "is not a JSON object", "[1]"],
    ["invalid_import", "no array around them", "["],
    ["invalid_import", "not in CR alone", '{"title":"x"}\r{"title":"y"}'],
    ["invalid_import", "has no title", '{"id":"a-2"}'],
    ["invalid_import", "priority", '{"title":"x","priority":7}'],
    ["invalid_import", "created_at", '{"title":"x","created_at":"2024-02-30T00:00:00Z"}'],
    ["invalid_import", "labels", '{"title":"x","labels":"a,b"}'],
    ["invalid_import", "depends_on_id", '{"title":"x","dependencies":[{"type":"blocks"}]}'],
    ["invalid_import", "is not UTF-8", Buffer.from('{"title":"caf\xe9"}', "latin1")],
    ["too_large", "nested over 64", `{"title":"x","metadata":${"[".repeat(70)}${"]".repeat(70)}}`],
    ["too_large", "description is over 1 MiB", JSON.stringify({ title: "x", description: "é".repeat(600_000) })],
  ])("%s (%s) names the line and stores nothing", async (reason, words, line) => {
    const tracker = await newTracker(stack);
    const file = Buffer.concat([Buffer.from(`${jsonl([issue("a-1")])}\n`), Buffer.from(line)]);
    await expectRefusal(tracker.import(file), reason, new RegExp(`^Line 3 .*${words}.*nothing was imported`));
    expect(await tracker.head()).toBe("0");
  });

  test("parts may be cut anywhere, and an import with one missing stores nothing", async () => {
    const tracker = await newTracker(stack);
    const bytes = Buffer.from(`\uFEFF${jsonl([issue("a-1", { title: "🙂 ü" })])}`, "utf16le");
    const cuts = [0, 1, 45, 47, bytes.length];
    const stage = (part: number) =>
      tracker.call("StageImport", {
        import_id: "x",
        part,
        data: bytes.subarray(cuts[part], cuts[part + 1]).toString("base64"),
      });
    await Promise.all([0, 1, 3].map(stage));
    await expectRefusal(tracker.import("", { import_id: "x", staged_parts: 4 }), "invalid_import", "Part 2");
    expect(await tracker.head()).toBe("0");
    await stage(2);
    await tracker.import("", { import_id: "x", staged_parts: 4 });
    expect((await tracker.issue("a-1")).title).toBe("🙂 ü");
  });

  test("conflict markers are skipped with a warning, and the last line for an id wins", async () => {
    const tracker = await newTracker(stack);
    const [ours, theirs] = [jsonl([issue("a-1", { updated_at: TUESDAY })]), jsonl([issue("a-1", { title: "Theirs" })])];
    const result = await tracker.import(`<<<<<<< HEAD\n${ours}=======\n${theirs}>>>>>>> topic\n`);
    expect(result).toEqual({ ...NOTHING, created: 1, warnings: [expect.stringContaining("lines 1, 3, 5")] });
    expect((await tracker.issue("a-1")).title).toBe("Theirs");
  });

  test("an unknown status is reported with the command that maps it, and mapping it moves its issues", async () => {
    const tracker = await newTracker(stack);
    const { warnings } = await tracker.import([issue("a-1", { status: "completed" }), issue("a-2", on(edge("a-1")))]);
    expect(warnings).toEqual([expect.stringMatching(/muster config status completed closed$/)]);
    await tracker.call("UpdateSettings", { statuses: { completed: "closed" } });
    expect(await tracker.issue("a-1")).toMatchObject({ status: "completed", category: "closed", lane: "Past Stand" });
    expect(await tracker.ready()).toEqual(["a-2"]);
  });

  test("new ids are numbered above imported ones, and above those that edges point at", async () => {
    const tracker = await newTracker(stack);
    await tracker.import([issue("t-7.1"), issue("other-900"), issue("t-abc", on(edge("T-41")))]);
    expect(await tracker.create("New")).toBe("t-42");
  });

  test("an imported issue's history starts with its creation, also if an edge is dated earlier", async () => {
    const tracker = await newTracker(stack);
    await tracker.import([
      issue("a-1", { created_at: TUESDAY, created_by: "robin", ...on(edge("a-2", "blocks", { created_at: MONDAY })) }),
    ]);
    expect((await tracker.call("GetIssue", { id: "a-1" })).history.map(({ summary }: Json) => summary)).toEqual([
      "robin created it.",
      "Someone added the dependency on a-2.",
      "admin imported it from a beads file.",
    ]);
  });

  test("a dry run gives the same answer and stores nothing", async () => {
    const tracker = await newTracker(stack);
    const preview = await tracker.import(clean, { dry_run: true });
    expect(await tracker.head()).toBe("0");
    expect(await tracker.import(clean)).toEqual(preview);
  });
});

describe("importing again", () => {
  const first = [
    issue("a-1", { labels: ["old"], ...on(edge("a-2")) }),
    issue("a-2"),
    issue("a-3"),
    { _type: "memory", key: "m", value: "Old" },
  ];
  const imported = async () => {
    const tracker = await newTracker(stack);
    await tracker.import(first);
    return tracker;
  };

  test("the old file undoes nothing that was done in Muster, even with overwrite", async () => {
    const tracker = await imported();
    await tracker.update("a-1", { title: "Edited" }, { remove_labels: ["old"] });
    await tracker.call("RemoveEdge", { from: "a-1", to: "a-2" });
    await tracker.call("CloseIssue", { id: "a-2" });
    await tracker.call("DeleteIssue", { id: "a-3" });
    await tracker.call("Forget", { slug: "m" });
    const [head, exported] = [await tracker.head(), await tracker.export()];
    for (const overwrite of [false, true])
      expect(await tracker.import(first, { overwrite })).toEqual({ ...NOTHING, unchanged: 4 });
    expect(await tracker.head()).toBe(head);
    expect(exported).toMatchObject([{ title: "Edited" }, { status: "closed" }, { status: "tombstone" }]);
    expect(Object.keys(exported[0])).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/labels|dependencies/)]),
    );
  });

  test("an older export does not redo what has been taken back since, but a newer line does", async () => {
    const tracker = await imported();
    await tracker.call("CloseIssue", { id: "a-1" });
    await tracker.update("a-2", {}, { add_labels: ["x"] });
    await tracker.call("AddEdge", { from: "a-3", to: "a-2" });
    await tracker.call("Remember", { slug: "new", text: "Fresh" });
    const older = await tracker.export();
    await tracker.call("ReopenIssue", { id: "a-1" });
    await tracker.update("a-2", {}, { remove_labels: ["x"] });
    await tracker.call("RemoveEdge", { from: "a-3", to: "a-2" });
    await tracker.call("Forget", { slug: "new" });
    const board = async () => [(await tracker.call("ListIssues")).issues, (await tracker.call("ListMemories")).total];
    const before = await board();

    const conflicts = ["status", "labels", "dependencies", "value"].map((field) => ({ field, reason: "both_changed" }));
    for (const _again of [1, 2])
      expect(await tracker.import(older)).toMatchObject({ created: 0, updated: 0, conflicts });
    expect(await board()).toEqual(before);
    expect(await tracker.import(older, { overwrite: true })).toMatchObject({ created: 1, updated: 3, conflicts: [] });

    await tracker.call("ClaimWork", { id: "a-2" });
    await tracker.call("ReleaseIssue", { id: "a-2", force: true });
    const newer = { ...older[1], status: "closed", updated_at: "2999-01-01T00:00:00Z" };
    expect(await tracker.import([newer])).toEqual({ ...NOTHING, updated: 1 });
  });

  test.each([
    ["AddComment", { id: "a-3", text: "Keep this" }],
    ["UpdateIssue", { id: "a-3", add_labels: ["keep"] }],
    ["AddEdge", { from: "a-3", to: "a-2" }],
  ])("a tombstone is a conflict after %s, and none without", async (method, request) => {
    const tracker = await imported();
    await tracker.call(method, request);
    const tombstones = ["a-1", "a-3"].map((id) => issue(id, { status: "tombstone", updated_at: TUESDAY }));
    for (const updated of [1, 0])
      expect(await tracker.import(tombstones)).toMatchObject({ updated, conflicts: [{ id: "a-3", field: "status" }] });
    expect(idsOf((await tracker.call("ListIssues")).issues)).toEqual(["a-2", "a-3"]);
  });

  test("a change to an issue that was deleted here is a conflict, and overwrite brings it back whole", async () => {
    const tracker = await imported();
    await tracker.call("DeleteIssue", { id: "a-1" });
    const file = [{ ...first[0], title: "Still wanted", updated_at: TUESDAY }];
    for (const _again of [1, 2])
      expect(await tracker.import(file)).toMatchObject({ updated: 0, conflicts: [{ id: "a-1" }] });
    expect(await tracker.import(file, { overwrite: true })).toEqual({ ...NOTHING, created: 1 });
    expect(await tracker.call("GetIssue", { id: "a-1" })).toMatchObject({
      issue: { title: "Still wanted", labels: ["old"] },
      depends_on: [{ issue_id: "a-2" }],
    });
  });

  test("changes to different fields, labels, edges and comments all hold", async () => {
    const tracker = await imported();
    await tracker.update("a-1", { title: "Edited" }, { add_labels: ["ours"], comment: "Ours" });
    const theirs = issue("a-1", {
      updated_at: TUESDAY,
      priority: 0,
      labels: ["theirs"],
      comments: [{ author: "robin", text: "Theirs", created_at: TUESDAY }],
      ...on(edge("a-3")),
    });
    expect(await tracker.import([theirs])).toEqual({ ...NOTHING, updated: 1 });
    expect(await tracker.call("GetIssue", { id: "a-1" })).toMatchObject({
      issue: { title: "Edited", priority: "0", labels: ["ours", "theirs"] },
      depends_on: [{ issue_id: "a-3" }],
      comments: [{ text: "Theirs" }, { text: "Ours" }],
    });
  });

  test("a field that both changed is reported each time, until overwrite takes the file's", async () => {
    const tracker = await imported();
    await tracker.update("a-2", { title: "Ours", notes: "Only ours" });
    await tracker.call("Remember", { slug: "m", text: "Ours" });
    const file = [
      issue("a-2", { title: "Theirs", updated_at: TUESDAY }),
      { _type: "memory", key: "m", value: "Theirs" },
    ];
    const conflicts = [
      { id: "a-2", field: "title", reason: "both_changed" },
      { id: "m", field: "value" },
    ];
    expect(await tracker.import(file)).toMatchObject({ updated: 0, conflicts });
    const head = await tracker.head();
    expect(await tracker.import(file)).toMatchObject({ conflicts });
    expect([await tracker.head(), (await tracker.issue("a-2")).title]).toEqual([head, "Ours"]);

    expect(await tracker.import(file, { overwrite: true })).toEqual({ ...NOTHING, updated: 2 });
    expect(await tracker.issue("a-2")).toMatchObject({ title: "Theirs", notes: "Only ours" });
    expect(await tracker.import(file)).toEqual({ ...NOTHING, unchanged: 2 });
  });

  test("a file cannot close a claimed issue or delete an edited one unasked", async () => {
    const tracker = await imported();
    const { lease } = await tracker.call("ClaimWork", { id: "a-2" });
    await tracker.update("a-3", { notes: "Worth keeping" });
    const file = [
      issue("a-2", { status: "closed", closed_at: TUESDAY, updated_at: TUESDAY }),
      issue("a-3", { status: "tombstone", updated_at: TUESDAY }),
    ];
    expect((await tracker.import(file)).conflicts).toMatchObject([
      { id: "a-2", field: "status" },
      { id: "a-3", field: "status" },
    ]);
    expect(await tracker.issue("a-2")).toMatchObject({ status: "in_progress", closed_at: "" });

    await tracker.import(file, { overwrite: true });
    expect(await tracker.issue("a-2")).toMatchObject({ status: "closed", closed_at: TUESDAY });
    await expectRefusal(tracker.call("RenewLease", { id: "a-2", lease: lease.id }), "lease_lost");
    await expectRefusal(tracker.issue("a-3"), "issue_not_found");
  });

  test.each(["closed", "tombstone", "open"])(
    "only the holder or a maintainer can import %s over a claim",
    async (status) => {
      const tracker = await imported();
      const [holder, writer] = [await stack.newAccount(tracker.repository), await stack.newAccount(tracker.repository)];
      const importAs = ({ token }, records, more = {}) =>
        tracker.call("ImportIssues", { data: Buffer.from(jsonl(records)).toString("base64"), ...more }, { token });
      const { lease } = await tracker.call("ClaimWork", { id: "a-2" }, { token: holder.token });
      await tracker.call("ClaimWork", { id: "a-3" }, { token: holder.token });
      // After this import the claim is no longer a change of Muster's, so the next file has no ordinary conflict.
      await importAs(writer, await tracker.export());
      const fileFor = (id: string) => [issue(id, { status, updated_at: "2999-01-01T00:00:00Z" })];

      const head = await tracker.head();
      for (const [caller, more] of [
        [writer, {}],
        [writer, { overwrite: true }],
        [writer, { overwrite: true, dry_run: true }],
        [holder, {}],
        [stack.local, {}],
      ]) {
        const conflicts = [{ id: "a-2", reason: "issue_claimed", message: expect.stringContaining(holder.account) }];
        expect(await importAs(caller, fileFor("a-2"), more)).toMatchObject({ updated: 0, conflicts });
      }
      expect(await tracker.head()).toBe(head);
      await tracker.call("RenewLease", { id: "a-2", lease: lease.id });

      expect((await importAs(holder, fileFor("a-2"), { overwrite: true })).conflicts).toEqual([]);
      expect((await importAs(stack.local, fileFor("a-3"), { overwrite: true })).conflicts).toEqual([]);
      await expectRefusal(tracker.call("RenewLease", { lease: lease.id }), "lease_lost");
      const changes = JSON.stringify(await tracker.call("ListChanges", { since: head }));
      expect(changes.split(`by an import, by force over the claim of ${holder.account}`)).toHaveLength(3);
    },
  );

  test("an older record, and one with the id of an issue made here, are passed over", async () => {
    const tracker = await imported();
    await tracker.import([issue("a-2", { title: "Newest", updated_at: WEDNESDAY })]);
    const own = await tracker.create("Made here");
    const file = [issue("a-2", { title: "Stale", updated_at: TUESDAY }), issue(own)];
    const head = await tracker.head();
    expect(await tracker.import(file)).toMatchObject({
      updated: 0,
      conflicts: [{ reason: "older_record" }, { reason: "made_in_muster" }],
    });
    expect(await tracker.head()).toBe(head);
    expect(await tracker.import(file, { overwrite: true })).toEqual({ ...NOTHING, updated: 2 });
    expect((await tracker.export()).filter(({ id }) => id === "a-2" || id === own)).toEqual(file);
  });

  test("an export changes nothing where it came from, and makes the same tracker elsewhere", async () => {
    const tracker = await imported();
    const own = await tracker.create("Made here", {
      labels: ["x"],
      depends_on: ["a-1"],
      metadata: { n: 1 },
      estimated_minutes: 30,
    });
    await tracker.call("AddComment", { id: own, text: "Hello" });
    await tracker.call("CloseIssue", { id: "a-2" });
    await tracker.call("Remember", { slug: "new", text: "Fresh" });
    const exported = await tracker.exportText();
    expect(await tracker.import(exported)).toEqual({ ...NOTHING, unchanged: 6 });
    expect(await tracker.exportText()).toBe(exported);

    const copy = await newTracker(stack);
    await copy.import(exported);
    expect((await copy.call("ListIssues")).issues).toEqual((await tracker.call("ListIssues")).issues);
    expect({ ...(await copy.issue(own)), version: 0 }).toEqual({ ...(await tracker.issue(own)), version: 0 });
  });
});

test("a file of several batches comes back whole, with exact totals, and leases outlast its import", async () => {
  const tracker = await newTracker(stack);
  const id = await tracker.create("Claimed");
  const { lease } = await tracker.call("ClaimWork", { id });
  const records = Array.from({ length: 4_300 }, (_, n) =>
    issue(`a-${n}`, {
      status: n % 3 ? "open" : "closed",
      labels: [`l${n % 10}`],
      ...on(edge(`a-${(n + 1) % 4_300}`, "related")),
    }),
  );
  expect(await withSlowWrites(stack, () => tracker.import(records))).toEqual({ ...NOTHING, created: 4_300 });
  expect((await tracker.export()).slice(0, -1)).toEqual(records.toSorted((a, b) => (a.id < b.id ? -1 : 1)));
  expect(await tracker.call("ListIssues", { filter: { label: "l3", status: "closed" }, limit: 1 })).toMatchObject({
    total: 144,
    table_total: 4_301,
  });
  expect(Date.parse((await tracker.call("GetIssue", { id })).claim.expires_at)).toBeGreaterThan(
    Date.parse(lease.expires_at),
  );
});
