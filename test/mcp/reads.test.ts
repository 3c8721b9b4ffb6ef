import { describe, expect, test, vi } from "vitest";
import { useStack } from "../support/stack.js";
import { idsOf, overHttp } from "./agent.js";

const stack = useStack();

const TIME = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
const POSITION = expect.stringMatching(/^\d+$/);

const day = (n: number) => new Date(Date.UTC(2020, 0, n)).toISOString();
const range = (count: number) => Array.from({ length: count }, (_, n) => n);

/**
 * An agent in a repository that holds these beads records, which fix ids and ages.
 * `on` lists edges, each an id that blocks or `[id, type]`.
 */
async function given(...records: object[]) {
  const repository = await stack.newRepository();
  const lines = records.map(({ on = [], ...record }) =>
    JSON.stringify({
      title: `Title ${record.id}`,
      priority: 2,
      created_at: day(1),
      updated_at: day(1),
      ...(record.status === "closed" && { closed_at: day(9) }),
      dependencies: on.map((edge) => {
        const [depends_on_id, type = "blocks"] = [edge].flat();
        return { issue_id: record.id, depends_on_id, type, created_at: day(1) };
      }),
      ...record,
    }),
  );
  if (lines.length > 0) {
    await stack.call("TrackerService/ImportIssues", {
      ...repository,
      data: Buffer.from(lines.join("\n")).toString("base64"),
    });
  }
  return { repository, ...(await overHttp(stack, repository)) };
}

const childOf = (parent: string) => [[parent, "parent-child"]];

describe("list_issues", () => {
  test("an empty repository has every field, and no list is null", async () => {
    const { call } = await given();
    expect(await call("list_issues")).toEqual({
      ref: POSITION,
      issues: [],
      total: 0,
      limit: 200,
      truncated: false,
      next_page_token: "",
      table_total: 0,
      table_truncated: false,
      clipped: [],
    });
  });

  test("a card has these fields alone, and counts edges of every type out and in", async () => {
    const { call } = await given(
      { id: "a", issue_type: "bug", priority: 0, assignee: "dev", labels: ["ui"], on: ["b", ["c", "related"]] },
      { id: "b" },
      { id: "c", on: [["a", "discovered-from"]] },
    );
    const [b, c, a] = (await call("list_issues")).issues;
    expect(a).toEqual({
      id: "a",
      title: "Title a",
      type: "bug",
      priority: "0",
      assignee: "dev",
      labels: ["ui"],
      blocked_by: 2,
      blocks: 1,
      ready: false,
      lane: "Stalled",
      category: "open",
    });
    expect(b).toMatchObject({ type: "task", assignee: "", labels: [], blocked_by: 0, blocks: 1, ready: true });
    expect(c).toMatchObject({ blocked_by: 1, blocks: 1, ready: true, lane: "Lined Up" });
  });

  test("each status has its category and lane, and the lanes have their order", async () => {
    const statuses = ["closed", "blocked", "deferred", "open", "unheard_of", "hooked", "in_progress", "in_review"];
    const { call } = await given(...statuses.map((status) => ({ id: status, status })));
    expect((await call("list_issues")).issues.map(({ id, category, lane }) => [id, category, lane])).toEqual([
      ["hooked", "in_progress", "Rolling"],
      ["in_progress", "in_progress", "Rolling"],
      ["in_review", "in_progress", "Rolling"],
      ["open", "open", "Lined Up"],
      ["unheard_of", "open", "Lined Up"],
      ["blocked", "open", "Stalled"],
      ["deferred", "open", "Stalled"],
      ["closed", "closed", "Past Stand"],
    ]);
  });

  test("a lane is ordered by priority, then age, then id", async () => {
    const { call } = await given(
      { id: "a", priority: 3 },
      { id: "b", created_at: day(2) },
      { id: "d" },
      { id: "c" },
      { id: "e", priority: 1, created_at: day(3) },
    );
    expect(idsOf((await call("list_issues")).issues)).toEqual(["e", "c", "d", "b", "a"]);
  });

  test.each([
    [{ status: "open" }, ["x-1", "x-2"]],
    [{ status: " In_Progress " }, ["x-3"]],
    [{ status: "CLOSED" }, ["y-4"]],
    [{ type: "bug" }, ["x-1", "y-4"]],
    [{ type: "bu" }, []],
    [{ priority: 0 }, ["x-1"]],
    [{ priority: "1" }, ["x-2"]],
    [{ priority: "P1" }, ["x-2"]],
    [{ assignee: "dev" }, ["x-3"]],
    [{ assignee: "de" }, []],
    [{ label: "ui" }, ["x-1"]],
    [{ q: "Y-" }, ["y-4"]],
    [{ q: "ошибка" }, ["x-3"]],
    [{ q: "%" }, ["x-1"]],
    [{ q: "e_c" }, ["x-2"]],
    [{ q: "buried" }, []],
    [{ priorities: [0, "P1"], statuses: ["open"] }, ["x-1", "x-2"]],
    [{ ready: true }, ["x-1"]],
    [{ ready: false }, ["x-3", "x-1", "x-2", "y-4"]],
    [{ type: "bug", status: "closed" }, ["y-4"]],
  ])("the filter %j gives %j", async (filter, ids) => {
    const { call } = await given(
      { id: "x-1", title: "100% of the cache", issue_type: "bug", priority: 0, labels: ["ui"], description: "buried" },
      { id: "x-2", title: "snake_case", priority: 1, labels: ["ui-kit"], on: ["x-1"] },
      { id: "x-3", title: "Ошибка входа", status: "in_review", assignee: "dev" },
      { id: "y-4", title: "Done", status: "closed", issue_type: "bug", assignee: "devops" },
    );
    const answer = await call("list_issues", { filter });
    expect({ ...answer, issues: idsOf(answer.issues) }).toMatchObject({
      issues: ids,
      total: ids.length,
      table_total: 4,
    });
  });

  test("a status that is no category is refused with the three named, and so is a limit below 1", async () => {
    const { refusal } = await given();
    expect(await refusal("list_issues", { filter: { status: "blocked" } })).toMatch(
      /^invalid_argument: .*open.*in_progress.*closed/,
    );
    for (const limit of [0, -1]) expect(await refusal("list_issues", { limit })).toMatch(/^invalid_argument: limit/);
  });

  test("the limit is 200, at most 500, and applies after the filter", async () => {
    const { call } = await given(...range(520).map((n) => ({ id: `n-${n}`, ...(n >= 517 && { priority: 4 }) })));
    const summary = async (input: object) => {
      const { issues, total, limit, truncated, table_total, table_truncated, clipped } = await call(
        "list_issues",
        input,
      );
      expect([table_total, table_truncated, clipped]).toEqual([520, false, []]);
      return [issues.length, total, limit, truncated];
    };
    expect(await summary({})).toEqual([200, 520, 200, true]);
    expect(await summary({ limit: 9000 })).toEqual([500, 520, 500, true]);
    expect(await summary({ limit: 2, filter: { priority: 4 } })).toEqual([2, 3, 2, true]);
    expect(await summary({ limit: 3, filter: { priority: 4 } })).toEqual([3, 3, 3, false]);
  });

  test("pages give each issue once, from the position of the first", async () => {
    const { call, refusal } = await given(...[..."abcde"].map((id) => ({ id })));
    const pages = [await call("list_issues", { limit: 2 })];
    await call("finish_work", { id: "a" });
    await call("create_issues", { issues: [{ title: "Newer", priority: 4 }] });
    while (pages.at(-1).next_page_token) {
      pages.push(await call("list_issues", { limit: 2, page_token: pages.at(-1).next_page_token }));
    }
    expect(pages.map(({ issues }) => idsOf(issues).join(""))).toEqual(["ab", "cd", "e"]);
    expect(pages.map(({ ref, total }) => [ref, total])).toEqual(Array(3).fill([pages[0].ref, 5]));
    expect(await refusal("list_issues", { page_token: "made up" })).toMatch(/^invalid_argument: page_token/);
  });
});

describe("get_issue", () => {
  test("gives every field of the issue, and empty lists around a lone one", async () => {
    const stored = {
      id: "a",
      title: "T",
      description: "D",
      design: "G",
      acceptance_criteria: "A",
      notes: "N",
      status: "closed",
      issue_type: "bug",
      assignee: "dev",
      owner: "ops",
      created_by: "qa",
      labels: ["x", "y"],
      external_ref: "gh-9",
      spec_id: "s-1",
      close_reason: "R",
      metadata: { any: [1, "two", null] },
    };
    const times = {
      created_at: day(1),
      started_at: day(2),
      defer_until: day(3),
      closed_at: day(4),
      updated_at: day(5),
    };
    const { call } = await given({ ...stored, ...times, priority: 1, estimated_minutes: 45 }, { id: "b" });
    const answer = await call("get_issue", { id: "a" });
    expect(answer).toMatchObject({
      ref: POSITION,
      issue: { ...stored, priority: "1", estimated_minutes: "45", category: "closed", lane: "Past Stand", version: 1 },
      is_epic: false,
      table_truncated: false,
      table_total: 2,
      depends_on: [],
      depended_on_by: [],
      depends_tree: [],
      dependent_tree: [],
      tree_truncated: false,
      subtasks: [],
      subtask_done: 0,
      subtask_total: 0,
      comments: [],
      claim: null,
    });
    for (const [field, time] of Object.entries(times))
      expect(Date.parse(answer.issue[field]), field).toBe(Date.parse(time));
  });

  test("a new issue has priority 2, and what is unset is empty", async () => {
    const { call } = await given({ id: "t-41" });
    await call("create_issues", { issues: [{ title: "Bare" }] });
    expect((await call("get_issue", { id: "t-42" })).issue).toMatchObject({
      status: "open",
      issue_type: "task",
      priority: "2",
      estimated_minutes: "",
      created_by: "admin",
      created_at: TIME,
      started_at: "",
      closed_at: "",
      labels: [],
      metadata: null,
      lane: "Lined Up",
    });
  });

  test("an unknown id is issue_not_found", async () => {
    expect(await (await given()).refusal("get_issue", { id: "t-9" })).toMatch(/^issue_not_found: .*t-9/);
  });

  test("lists the direct edges both ways, and no tree that would repeat them", async () => {
    const { call } = await given(
      { id: "a", on: ["b", "gone"] },
      { id: "b", status: "closed" },
      { id: "c", status: "in_review", on: [["a", "related"]] },
    );
    const { depends_on, depended_on_by, depends_tree, dependent_tree } = await call("get_issue", { id: "a" });
    expect({ depends_on, depended_on_by, depends_tree, dependent_tree }).toEqual({
      depends_on: [
        { issue_id: "b", title: "Title b", type: "blocks", status: "closed", closed: true },
        { issue_id: "gone", title: "", type: "blocks", status: "missing", closed: false },
      ],
      depended_on_by: [{ issue_id: "c", title: "Title c", type: "related", status: "in_review", closed: false }],
      depends_tree: [],
      dependent_tree: [],
    });
  });

  test("a tree is the closure in pre-order, with depth from 0", async () => {
    const { call } = await given(
      { id: "a", on: ["b", "d"] },
      { id: "b", on: ["c"] },
      { id: "c", status: "closed" },
      { id: "d" },
    );
    const node = (id: string, depth: number, status = "open") => ({
      id,
      title: `Title ${id}`,
      type: "blocks",
      status,
      closed: status === "closed",
      depth,
    });
    const [top, bottom] = [await call("get_issue", { id: "a" }), await call("get_issue", { id: "c" })];
    expect(top.depends_tree).toEqual([node("b", 0), node("c", 1, "closed"), node("d", 0)]);
    expect(bottom.dependent_tree).toEqual([node("b", 0), node("a", 1)]);
    expect([top.tree_truncated, bottom.tree_truncated]).toEqual([false, false]);
  });

  test("a tree stops at 6 levels, and says so only when there is more", async () => {
    const { call } = await given(...range(8).map((n) => ({ id: `n${n}`, on: n < 7 ? [`n${n + 1}`] : [] })));
    const [cut, whole] = [await call("get_issue", { id: "n0" }), await call("get_issue", { id: "n1" })];
    expect([cut.depends_tree.map(({ depth }) => depth), cut.tree_truncated]).toEqual([range(6), true]);
    expect([whole.depends_tree.map(({ depth }) => depth), whole.tree_truncated]).toEqual([range(6), false]);
  });

  test("a tree stops at 200 nodes", async () => {
    const { call } = await given(
      { id: "a" },
      { id: "b", on: ["a"] },
      ...range(210).map((n) => ({ id: `n${n}`, on: ["b"] })),
    );
    const { dependent_tree, tree_truncated } = await call("get_issue", { id: "a" });
    expect([dependent_tree.length, tree_truncated]).toEqual([200, true]);
  });

  test("a tree through an imported cycle ends", async () => {
    const { call } = await given({ id: "a", on: ["b"] }, { id: "b", on: ["c"] }, { id: "c", on: ["a"] });
    const { depends_tree, tree_truncated } = await call("get_issue", { id: "a" });
    expect([idsOf(depends_tree).filter((id) => id !== "a"), tree_truncated]).toEqual([["b", "c"], false]);
  });

  test("an epic rolls up its children", async () => {
    const { call } = await given(
      { id: "epic", issue_type: "epic" },
      { id: "a", status: "closed", priority: 0, on: childOf("epic") },
      { id: "b", status: "in_review", priority: 1, assignee: "dev", on: childOf("epic") },
      { id: "c", on: [...childOf("epic"), "b"] },
      { id: "grandchild", on: childOf("b") },
      { id: "waiter", on: ["epic"] },
    );
    const { is_epic, subtasks, subtask_done, subtask_total } = await call("get_issue", { id: "epic" });
    expect([is_epic, subtask_done, subtask_total]).toEqual([true, 1, 3]);
    expect(subtasks.toSorted((x, y) => x.id.localeCompare(y.id))).toEqual([
      { id: "a", title: "Title a", status: "closed", category: "closed", priority: "0", assignee: "", blocked: false },
      {
        id: "b",
        title: "Title b",
        status: "in_review",
        category: "in_progress",
        priority: "1",
        assignee: "dev",
        blocked: false,
      },
      { id: "c", title: "Title c", status: "open", category: "open", priority: "2", assignee: "", blocked: true },
    ]);
  });

  test("comments, changes and links make one history in plain sentences, oldest first", async () => {
    const { call } = await given();
    await call("create_issues", { issues: [{ title: "One" }, { title: "Two" }] });
    await call("update_issue", { id: "t-1", comment: "First" });
    await call("update_issue", { id: "t-1", priority: 0 });
    await call("link_issues", { from: "t-1", to: "t-2", type: "related" });
    await call("finish_work", { id: "t-1", reason: "Shipped" });

    const { comments, history } = await call("get_issue", { id: "t-1" });
    expect(comments).toEqual([{ author: "admin", text: "First", created_at: TIME }]);
    expect(history).toMatchObject(
      [
        ["change", /created/i, ""],
        ["comment", /comment/i, "First"],
        ["change", /priority/i, ""],
        ["link", /t-2/, ""],
        ["change", /closed/i, "Shipped"],
      ].map(([kind, summary, text]) => ({
        kind,
        event: expect.stringMatching(/^[A-Z][A-Za-z]+$/),
        actor: "admin",
        summary: expect.stringMatching(summary),
        text,
        created_at: TIME,
      })),
    );
    for (const { summary } of history) expect(summary).not.toMatch(/[{}\n]/);
  });

  test("a very long thread gives its newest part, says so, and pages back to its start", async () => {
    const texts = range(1200).map((n) => `Comment ${n}`);
    const { call } = await given({
      id: "a",
      comments: texts.map((text, n) => ({ id: n, issue_id: "a", author: "qa", text, created_at: day(2 + n) })),
    });
    const newest = await call("get_issue", { id: "a" });
    expect(newest).toMatchObject({ comments_truncated: true, history_truncated: true });
    expect(newest.comments.map(({ text }) => text)).toEqual(texts.slice(-newest.comments.length));

    const history = newest.history;
    for (let page_token = newest.history_page_token; page_token; ) {
      const older = await call("get_issue", { id: "a", page_token });
      history.unshift(...older.history);
      page_token = older.next_page_token;
    }
    expect(history.filter(({ kind }) => kind === "comment").map(({ actor, text }) => [actor, text])).toEqual(
      texts.map((text) => ["qa", text]),
    );
  });
});

describe("list_milestones", () => {
  const [V1, V2] = [["milestone:v1"], ["milestone:v2"]];
  const member = (id: string, more = {}) => ({
    id,
    title: `Title ${id}`,
    type: "task",
    priority: "2",
    assignee: "",
    category: "open",
    ...more,
  });
  const everyMember = ({ heads, epics, loose }) =>
    idsOf([...heads, ...epics.flatMap(({ issue, children }) => [issue, ...children]), ...loose]).sort();

  test("no milestones is an answer", async () => {
    const { call } = await given({ id: "a", labels: ["milestone", "not-milestone:x"] });
    expect(await call("list_milestones")).toEqual({
      ref: POSITION,
      milestones: [],
      unlabeled: 1,
      total: 1,
      table_truncated: false,
      table_total: 1,
    });
  });

  test("members are heads, epics with the children that share the label, or loose, and may count in two", async () => {
    const { call } = await given(
      { id: "head", issue_type: "milestone", labels: V1 },
      { id: "epic", issue_type: "epic", labels: V1 },
      { id: "done", status: "closed", labels: V1, on: childOf("epic") },
      { id: "later", labels: V2, on: childOf("epic") },
      { id: "plain", on: childOf("epic") },
      { id: "both", status: "in_review", assignee: "dev", priority: 0, labels: [...V1, ...V2] },
    );
    const both = member("both", { category: "in_progress", assignee: "dev", priority: "0" });
    const { milestones, ...counts } = await call("list_milestones");
    expect(counts).toEqual({ ref: POSITION, unlabeled: 1, total: 6, table_truncated: false, table_total: 6 });
    expect(milestones).toEqual([
      {
        name: "v1",
        label: "milestone:v1",
        total: 4,
        done: 1,
        in_progress: 1,
        open: 2,
        heads: [member("head", { type: "milestone" })],
        epics: [
          {
            issue: member("epic", { type: "epic" }),
            done: 1,
            total: 1,
            children: [member("done", { category: "closed" })],
          },
        ],
        loose: [both],
      },
      {
        name: "v2",
        label: "milestone:v2",
        total: 2,
        done: 0,
        in_progress: 1,
        open: 1,
        heads: [],
        epics: [],
        loose: [both, member("later")],
      },
    ]);
  });

  test("each member is there exactly once, also with nested epics, two parents and a cycle", async () => {
    const records = [
      { id: "a", issue_type: "epic" },
      { id: "b", issue_type: "epic", on: childOf("a") },
      { id: "c", on: [...childOf("a"), ...childOf("b")] },
      { id: "d", on: childOf("c") },
      { id: "e", issue_type: "milestone", on: childOf("a") },
      { id: "f", on: childOf("e") },
      { id: "g", issue_type: "epic", on: childOf("h") },
      { id: "h", issue_type: "epic", on: childOf("g") },
    ];
    const { call } = await given(...records.map((record) => ({ ...record, labels: V1 })));
    const [milestone] = (await call("list_milestones")).milestones;
    expect([milestone.total, everyMember(milestone)]).toEqual([8, [..."abcdefgh"]]);
  });
});

describe("list_memories", () => {
  test("none is an answer", async () => {
    expect(await (await given()).call("list_memories")).toEqual({
      ref: POSITION,
      memories: [],
      total: 0,
      stale_after_days: 90,
      walk_truncated: false,
      walk_max: 0,
      next_page_token: "",
    });
  });

  test("memories come by slug, and keep their text as it was typed", async () => {
    const { call } = await given();
    await call("remember", { slug: "tests", text: "Run them" });
    await call("remember", { slug: "build", text: "One\nC:\\tools\\node" });
    const { ref, memories } = await call("list_memories");
    expect(memories).toEqual([
      {
        slug: "build",
        text: "One\nC:\\tools\\node",
        revision: { commit: ref, date: TIME, author: "admin" },
        age_days: 0,
        stale: false,
      },
      expect.objectContaining({ slug: "tests" }),
    ]);
  });

  test("the revision is that of the last change to the text", async () => {
    const { repository, call } = await given();
    const { account, token } = await stack.newAccount(repository);
    const other = await overHttp(stack, repository, { token });
    const revision = async () => (await call("list_memories", { q: "port" })).memories[0].revision;
    await call("remember", { slug: "port", text: "80" });
    const first = await revision();

    await other.call("remember", { slug: "port", text: "80" });
    await other.call("remember", { slug: "else", text: "x" });
    expect(await revision()).toEqual(first);

    await other.call("remember", { slug: "port", text: "443" });
    expect(await revision()).toMatchObject({ commit: (await call("list_memories")).ref, author: account });
    expect((await call("list_memories", { ref: first.commit })).memories).toMatchObject([{ text: "80" }]);
  });

  test("q matches part of the slug or text, total is counted before it, and a forgotten one is gone", async () => {
    const { call } = await given();
    for (const [slug, text] of [
      ["db-pool", "Ten at most"],
      ["deploy", "Drain the POOL"],
      ["style", "100% tabs"],
    ]) {
      await call("remember", { slug, text });
    }
    const found = async (q: string) => {
      const { memories, total } = await call("list_memories", { q });
      return [memories.map(({ slug }) => slug), total];
    };
    expect(await found("Pool")).toEqual([["db-pool", "deploy"], 3]);
    expect(await found("%")).toEqual([["style"], 3]);
    expect(await call("remember", { slug: "deploy", forget: true })).toEqual({ slug: "deploy" });
    expect(await found("pool")).toEqual([["db-pool"], 2]);
  });

  test("a memory ages by today's date, also at an old ref, and is stale after the repository's setting", async () => {
    const { repository, call } = await given();
    await call("remember", { slug: "old", text: "Once true" });
    const { ref } = await call("list_memories");
    const after = async (days: number, input = {}) => {
      // The services run in this process, so this is their clock too.
      vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * 86_400_000, shouldAdvanceTime: true });
      const { memories, stale_after_days } = await call("list_memories", input).finally(() => vi.useRealTimers());
      return [memories[0].age_days, memories[0].stale, stale_after_days];
    };
    expect(await after(89)).toEqual([89, false, 90]);
    expect(await after(91, { ref })).toEqual([91, true, 90]);
    await stack.call("TrackerService/UpdateSettings", { ...repository, stale_after_days: 7 });
    expect(await after(8)).toEqual([8, true, 7]);
  });
});

test.each([
  ["list_issues", {}],
  ["get_issue", { id: "a" }],
  ["list_milestones", {}],
  ["list_memories", {}],
  ["ready_work", {}],
  ["search_issues", { q: "title" }],
])("%s gives its old answer at a position, a time or a tag", async (tool, input) => {
  const { repository, call, refusal } = await given({ id: "a", labels: ["milestone:v1"] });
  const { memory } = await call("remember", { slug: "m", text: "Then" });
  const then = await call(tool, input);
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(memory.revision.date));
  await stack.call("TrackerService/CreateTag", { ...repository, tag: "then", ref: then.ref });
  await call("update_issue", { id: "a", title: "Changed", status: "closed", comment: "Since" });
  await call("remember", { slug: "m", text: "Now" });

  expect({ ...(await call(tool, input)), ref: then.ref }).not.toEqual(then);
  for (const ref of [then.ref, Number(then.ref), memory.revision.date, "then"]) {
    expect(await call(tool, { ...input, ref }), `ref ${ref}`).toEqual(then);
  }
  expect(await refusal(tool, { ...input, ref: "never" })).toMatch(/^ref_not_found: /);
});

test("no long text reaches a listing", async () => {
  const long = (field: string) => `LONG-${field} `.repeat(5_000);
  const texts = Object.fromEntries(
    ["description", "design", "acceptance_criteria", "notes", "close_reason"].map((field) => [field, long(field)]),
  );
  const heavy = (id: string, more = {}) => ({
    id,
    ...texts,
    labels: ["milestone:v1"],
    metadata: { long: long("metadata") },
    comments: [{ id: 1, issue_id: id, author: "qa", text: long("comment"), created_at: day(2) }],
    ...more,
  });
  const { client, call } = await given(
    heavy("epic", { issue_type: "epic" }),
    heavy("child", { on: childOf("epic") }),
    { id: "light", on: ["child"] },
    heavy("waiter", { on: ["light"] }),
    heavy("subtask", { on: childOf("light") }),
  );
  expect(JSON.stringify(await call("get_issue", { id: "child" }))).toContain("LONG-");

  for (const [name, input] of [["list_issues"], ["ready_work"], ["list_milestones"], ["get_issue", { id: "light" }]]) {
    const serialised = JSON.stringify(await client.callTool({ name, arguments: input }));
    expect(serialised, name).toContain("Title child");
    expect(serialised, name).not.toContain("LONG-");
  }
  const hits = await call("search_issues", { q: "design" });
  expect(hits.issues).toHaveLength(4);
  expect(JSON.stringify(hits).length).toBeLessThan(4 * 1_000);
});
