import { describe, expect, test } from "vitest";
import { newGithubApp } from "../support/github-app.js";
import { useStack } from "../support/stack.js";
import { startMirror } from "./mirror.js";
import { githubWorld } from "./worlds/github.js";
import { linearWorld } from "./worlds/linear.js";
import { enterpriseSchema, githubSchema, graphql, linearSchema } from "./worlds/schemas.js";

const stack = useStack({ services: ["tracker-projection"] });
const footer = (keys: object) => `<!-- onetaskgraph.metadata\n${JSON.stringify(keys)}\n-->`;

test.for([
  [githubSchema, '{ repository(owner: "a", name: "b") { issues(first: "1") { nodes { blockers } } } }'],
  [linearSchema, "{ issues(filter: { teem: {} }) { nodes { blockers } } }"],
] as const)("the published schemas refuse a wrong field and a wrong argument", ([schema, query]) => {
  expect(graphql.validate(schema(), graphql.parse(query))).toHaveLength(2);
});

describe("GitHub", () => {
  test("an issue has its times, label, origin and reason for closing, and a sub-issue is related", async () => {
    const world = await githubWorld("repo");
    const times = { createdAt: "2030-01-02T03:04:05Z", updatedAt: "2030-02-03T04:05:06Z" };
    const parent = world.addIssue({
      title: "Dropped",
      state: "CLOSED",
      stateReason: "NOT_PLANNED",
      named: ["bug"],
      ...times,
    });
    const child = world.addIssue({ title: "Child", parent });
    const mirror = await startMirror(stack, { s: world.config }, world.env);
    expect(await mirror.task(`s:${parent.number}`)).toMatchObject({
      status: { name: "not planned", category: "cancelled" },
      labels: [{ id: "L_bug", name: "bug", color: "336699" }],
      url: parent.url,
      created_at: "2030-01-02T03:04:05.000Z",
      updated_at: "2030-02-03T04:05:06.000Z",
      repositories: ["github.test/acme/app"],
      metadata: null,
    });
    expect(await mirror.issue(`s:${parent.number}`)).toMatchObject({
      category: "closed",
      created_at: "2030-01-02T03:04:05.000Z",
    });
    expect((await mirror.task(`s:${child.number}`)).depends_on).toMatchObject([
      { kind: "related", to: { id: `${parent.number}` } },
    ]);
  });

  test("an edge to a milestone, which GitHub cannot hold, may be recorded, and closing one reaches it", async () => {
    const world = await githubWorld("repo");
    const project = await world.addProject("v1");
    const { number } = world.addIssue({
      title: "After v1",
      body: footer({ "onetaskgraph.depends_on": [{ id: project, kind: "project" }] }),
    });
    const [milestone] = world.milestones;
    world.server.instead = ({ url, method, body }) => {
      if (url.pathname !== `/api/v3/repos/acme/app/milestones/${project}`) return undefined;
      if (method === "PATCH") milestone.closed = JSON.parse(body).state === "closed";
      return { json: { state: milestone.closed ? "closed" : "open" } };
    };
    const mirror = await startMirror(stack, { s: { ...world.config, write_back: true } }, world.env);
    expect((await mirror.call("CloseIssue", { id: `s/project:${project}` })).unblocked).toMatchObject([
      { id: `s:${number}` },
    ]);
    await expect.poll(() => milestone.closed).toBe(true);
  });

  test("a board has drafts and archived cards, and no pull requests or documents", async () => {
    const world = await githubWorld("board");
    const draft = {
      __typename: "DraftIssue",
      title: "Idea",
      createdAt: "2030-01-01T00:00:00Z",
      updatedAt: "2030-01-01T00:00:00Z",
    };
    const archived = world.addIssue({ title: "Old", state: "CLOSED", stateReason: "DUPLICATE" }, "In Progress");
    archived.card.isArchived = true;
    const marked = world.addIssue({ title: "Marked", body: footer({ "onetaskgraph.item_kind": "project" }) });
    const idea = world.addCard(
      { ...draft, body: footer({ "onetaskgraph.depends_on": [`acme/app#${archived.number}`] }) },
      "Todo",
    );
    const unset = world.addCard({ ...draft, body: "" });
    world.addCard({ __typename: "PullRequest" }, "Todo");
    world.addIssue({ title: "DESIGN: storage" });
    const mirror = await startMirror(stack, { s: { ...world.config, write_back: true } }, world.env);
    expect((await mirror.ask("ListTasks")).tasks).toMatchObject([
      { id: idea.id, status: { name: "Todo" }, depends_on: [{ kind: "blocks" }], repositories: [] },
      { id: unset.id, status: { category: "backlog" } },
      { id: `acme/app#${archived.number}`, status: { name: "duplicate", category: "cancelled" } },
    ]);
    expect((await mirror.ask("ListProjects")).projects).toMatchObject([{ id: `acme/app#${marked.number}` }]);
    expect(
      await mirror.call("AddEdge", { from: await mirror.create("Mine"), to: `s:acme/app#${archived.number}` }),
    ).toMatchObject({ changed: true });

    await mirror.call("CloseIssue", { id: `s:${idea.id}` });
    await expect.poll(() => idea.column).toBe("Done");
    archived.card.content = null;
    expect(await mirror.sync()).toMatchObject({
      deleted: 0,
      source: { faults: [expect.stringContaining("cannot see some items")] },
    });
  });
});

describe("GitHub Enterprise Server", () => {
  test.for(["repo", "board"] as const)("a %s is read and written without the fields that it lacks", async (reads) => {
    const world = await githubWorld(reads, enterpriseSchema());
    const blocker = await world.add({ title: "First" });
    world.addIssue({ title: "Second", body: footer({ "onetaskgraph.depends_on": [blocker] }) });
    const mirror = await startMirror(stack, { s: { ...world.config, write_back: true } }, world.env);
    expect([(await mirror.ids()).length, await mirror.ready()]).toEqual([2, [`s:${blocker}`]]);
    await mirror.call("CloseIssue", { id: `s:${blocker}` });
    await expect.poll(() => world.look(blocker)).toMatchObject({ closed: true });
  });

  test("a card that is archived stays, though the board no longer lists it, and one that is removed goes", async () => {
    const world = await githubWorld("board", enterpriseSchema());
    const [archived, removed] = [await world.add({ title: "Old" }), await world.add({ title: "Gone" })];
    const mirror = await startMirror(stack, { s: world.config }, world.env);
    world.find(archived).card.isArchived = true;
    await world.retitle(archived, "Older");
    await world.remove(removed);
    expect(await mirror.sync()).toMatchObject({ updated: 1, deleted: 1, source: { error: "" } });
    expect(await mirror.ids()).toEqual([`s:${archived}`]);
  });

  test("an App keeps its token between syncs, gets another when that ends, and assigns nobody", async () => {
    const [world, app] = [await githubWorld("repo"), newGithubApp()];
    const id = await world.add({ title: "Work" });
    world.server.valid = app.valid;
    world.server.signIn = (request) =>
      app.isSigned(request) ? app.grant(request.url.pathname.split("/").at(-2)) : undefined;
    const config = { ...world.config, token_env: undefined, app: app.config, write_back: true };
    const mirror = await startMirror(stack, { s: config }, app.env);
    await mirror.sync();
    expect(app.valid.size).toBe(1);
    app.valid.clear();
    await mirror.call("ClaimWork", { id: `s:${id}` });
    expect((await mirror.sync()).source).toMatchObject({ error: "" });
    expect([app.valid.size, world.server.mutations]).toEqual([1, 0]);
  });
});

describe("Linear", () => {
  test("an application gets its own tokens, and a wrong secret is told", async () => {
    const world = await linearWorld();
    await world.add({ title: "Work" });
    const { server } = world;
    let [granted, secret] = [0, "right"];
    server.signIn = ({ url, body }) => {
      if (url.pathname !== "/oauth/token") return undefined;
      const form = Object.fromEntries(new URLSearchParams(body));
      if (
        form.grant_type !== "client_credentials" ||
        !form.scope ||
        form.client_id !== "id" ||
        form.client_secret !== secret
      )
        return { status: 400, json: { error: "invalid_client" } };
      server.valid.add(`Bearer token-${++granted}`);
      return { json: { access_token: `token-${granted}`, token_type: "Bearer", expires_in: 30 * 86_400 } };
    };
    const config = { ...world.config, token_env: undefined, app: { client_id: "id", client_secret_env: "SECRET" } };
    const mirror = await startMirror(stack, { s: config }, { SECRET: secret });
    const sync = async () => [(await mirror.sync()).source.error, granted];
    expect(await sync()).toEqual(["", 1]);
    server.valid.clear();
    expect(await sync()).toEqual(["", 2]);
    server.valid.clear();
    secret = "changed";
    expect(await sync()).toEqual([expect.stringContaining("check client_id and SECRET"), 2]);
    expect(await mirror.ids()).toHaveLength(1);
  });

  test("long inner lists are read whole, and each sort of relation has its kind", async () => {
    const world = await linearWorld();
    const issue = world.addIssue({
      title: "Hub",
      priority: 1,
      named: ["a", "b", "c"],
      archivedAt: "2030-01-01T00:00:00Z",
    });
    const blockers = ["Done", "Dupe", "Triage"].map((name) =>
      world.addIssue({ title: name, state: world.stateNamed(name) }),
    );
    const abroad = world.addIssue({ title: "Abroad", identifier: "OPS-9", team: { id: "ops", key: "OPS" } });
    for (const blocker of [...blockers, abroad]) world.relate({ type: "blocks", issue: blocker, relatedIssue: issue });
    world.relate({ type: "related", issue, relatedIssue: blockers[0] });
    const mirror = await startMirror(stack, { s: world.config }, world.env);
    const task = await mirror.task(`s:${issue.id}`);
    expect([task.priority, task.labels.length]).toEqual(["0", 3]);
    expect(task.depends_on.map(({ kind, to }) => [kind, to.id])).toEqual([
      ...blockers.map(({ id }) => ["blocks", id]),
      ["blocks", "OPS-9"],
      ["related", blockers[0].id],
    ]);
    const categories = await Promise.all(
      blockers.map(async ({ id }) => (await mirror.task(`s:${id}`)).status.category),
    );
    expect(categories).toEqual(["done", "cancelled", "backlog"]);
  });

  test("the project that is tied by its start waits, and a project takes a close and a comment", async () => {
    const world = await linearWorld();
    const [a, b, c] = [await world.addProject("A"), await world.addProject("B"), await world.addProject("C")];
    const tie = (from: string, anchorType: string, to: string, relatedAnchorType: string) =>
      world.relate({ project: world.find(from), anchorType, relatedProject: world.find(to), relatedAnchorType });
    tie(a, "end", b, "start");
    tie(c, "start", a, "end");
    tie(a, "end", c, "end");
    const mirror = await startMirror(stack, { s: { ...world.config, write_back: true } }, world.env);
    const { edges } = await mirror.ask("ListEdges", { id: `s:${a}`, kind: "project", direction: "depended-on-by" });
    expect(edges.map(({ from }) => from.id).sort()).toEqual([b, c].sort());
    expect(await mirror.ready()).toEqual([`s/project:${a}`]);
    await mirror.call("AddComment", { id: `s/project:${a}`, text: "Shipped" });
    await mirror.call("CloseIssue", { id: `s/project:${a}` });
    await expect.poll(() => world.find(a).status.name).toBe("Completed");
    expect(world.comments).toMatchObject([{ projectId: a }]);
  });
});

describe.for([
  ["GitHub", () => githubWorld("repo"), { repo: "acme/gone" }],
  ["Linear", linearWorld, { team: "GONE" }],
] as const)("%s", ([, newWorld, wrongPlace]) => {
  test("a sync asks only for what changed, and after a restart goes on where it was cut short", async () => {
    const world = await newWorld();
    const issues = Array.from({ length: 8 }, (_, index) =>
      world.addIssue({ title: `Task ${index}`, updatedAt: "2020-01-01T00:00:00Z" }),
    );
    const mend = await world.breakReads();
    const mirror = await startMirror(stack, { s: world.config }, world.env);
    expect(await mirror.ids()).toHaveLength(4);
    mend();
    await mirror.restart();
    world.pages.asked.length = 0;
    expect(await mirror.sync("s", { incremental: true })).toMatchObject({ created: 4, deleted: 0 });
    Object.assign(issues[5], { title: "Changed", updatedAt: new Date().toISOString() });
    expect(await mirror.sync("s", { incremental: true })).toMatchObject({ updated: 1, deleted: 0 });
    expect(world.pages.asked).toEqual([3, 4, 1]);
  });

  test("a wrong place, a bad token and a rate limit are told, hold no token, and delete nothing", async () => {
    const world = await newWorld();
    await world.add({ title: "Kept" });
    const mirror = await startMirror(stack, { s: world.config }, world.env);
    const errorOf = async () => (await mirror.sync()).source.error;
    const [token] = Object.values(world.env);
    for (const [reply, words] of [
      [{ status: 401 }, "a token that is valid"],
      [{ status: 307, headers: { location: "/elsewhere" } }, "has a new name"],
      [{ json: { data: {}, errors: [{ message: `no rights for ${token}` }] } }, '"no rights for …"'],
      [{ json: { errors: [{ type: "RATE_LIMITED", message: "Slow down" }] } }, "rate limit"],
      [{ status: 400, json: { errors: [{ extensions: { code: "RATELIMITED" } }] } }, "rate limit"],
    ] as const) {
      world.server.instead = () => reply;
      await mirror.database.query("update sources.sources set paused_until = 0, error = '' where repository = $1", [
        mirror.fullName,
      ]);
      expect(await errorOf()).toContain(words);
    }
    const { rows } = await mirror.database.query("select paused_until from sources.sources where repository = $1", [
      mirror.fullName,
    ]);
    expect(Number(rows[0].paused_until)).toBeGreaterThan(Date.now());
    world.server.instead = undefined;
    const sent = world.server.requests.length;
    expect([await errorOf(), world.server.requests.length]).toEqual([expect.stringContaining("rate limit"), sent]);
    await mirror.restart({ s: { ...world.config, ...wrongPlace } });
    expect(await errorOf()).toMatch(/no team with the key|no usable repository/);
    await mirror.restart({ s: { ...world.config, token_env: "UNSET" } });
    expect(await errorOf()).toContain("UNSET is not set");
    expect(await mirror.ids()).toHaveLength(1);
  });
});
