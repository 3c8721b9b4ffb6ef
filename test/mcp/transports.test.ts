import { request } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { idsOf, overHttp, overStdio, SDKS } from "./agent.js";

const stack = useStack();

const TRANSPORTS = { http: overHttp, stdio: overStdio };

describe.each(Object.keys(TRANSPORTS).flatMap((name) => SDKS.map((sdk) => [name, sdk])))(
  "%s, %s client",
  (name, sdk) => {
    test("captures, claims and finishes, and hears each refusal by its reason", async () => {
      const repository = await stack.newRepository();
      const { client, call, refusal } = await TRANSPORTS[name](stack, repository, { sdk });
      if (sdk !== "1.x") expect(client.getNegotiatedProtocolVersion()).toMatch(new RegExp(`^${sdk}-`));
      expect((await client.listTools()).tools).toHaveLength(14);
      expect(client.getInstructions()).toContain(`${repository.owner}/${repository.name}`);

      const captured = await call("capture_issue", {
        problem: "search is slow. It takes 9 s.",
        acceptance_criteria: "a\nb",
      });
      expect(captured).toMatchObject({ outcome: "created", issue: { id: "t-1", title: "Search is slow" } });
      expect(await refusal("capture_issue")).toMatch(/^blank_problem_statement: /);

      const { issue, lease } = await call("claim_work");
      expect(issue).toMatchObject({ id: "t-1", status: "in_progress" });
      const rival = await overHttp(stack, repository, { sdk });
      expect(await rival.refusal("claim_work", { id: "t-1" })).toMatch(/^issue_claimed: /);

      const finished = await call("finish_work", { id: "t-1", lease: lease.id, reason: "Indexed" });
      expect(finished).toMatchObject({ issue: { status: "closed", close_reason: "Indexed" }, unblocked: [] });
      expect(await call("claim_work")).toEqual({ issue: null, lease: null });
      expect(await call("get_issue", { id: "t-1" })).toEqual(
        await stack.call("TrackerService/GetIssue", { ...repository, id: "t-1" }),
      );
    });

    test("a waiting claim ends with its client, and takes nothing", async () => {
      const repository = await stack.newRepository();
      const [gone, patient] = await Promise.all([1, 2].map(() => TRANSPORTS[name](stack, repository, { sdk })));
      const abandoned = gone.call("claim_work", { wait: "100s" }).catch(() => "ended");
      await gone.call("list_issues");
      await gone.client.close();
      expect(await abandoned).toBe("ended");

      const waiting = patient.call("claim_work", { wait: 20 });
      await patient.call("create_issues", { issues: [{ title: "Late" }] });
      expect((await waiting).issue).toMatchObject({ id: "t-1" });
    });
  },
);

describe("the tool list", () => {
  test("is the same on both transports, small, and plain", async () => {
    const listed = await (await overHttp(stack)).client.listTools();
    const serialised = JSON.stringify(listed);
    expect(serialised.length).toBeLessThan(12_000);
    // `anyOf` is the only way to write a choice of types that Anthropic, OpenAI and Google all document.
    expect(serialised).not.toMatch(/\$ref|oneOf|allOf|"type":\[/);
    expect((await (await overStdio(stack)).client.listTools()).tools).toEqual(listed.tools);
  });

  test("says which tools only read, only add, or can destroy", async () => {
    const { tools } = await (await overHttp(stack)).client.listTools();
    const having = (hint: string, value: boolean) =>
      tools.filter(({ annotations }) => annotations[hint] === value).map(({ name }) => name);
    expect(having("readOnlyHint", true).join(" ")).toBe(
      "prime ready_work get_issue list_issues search_issues list_milestones list_memories",
    );
    expect(having("destructiveHint", false)).toEqual(["claim_work", "capture_issue", "create_issues"]);
    expect(having("destructiveHint", true)).toEqual(["update_issue", "finish_work", "link_issues", "remember"]);
  });
});

describe("arguments", () => {
  test.each([
    ["list_issues", { status: "open" }, '"status" is not an argument: choose from filter, '],
    ["list_issues", { filter: { state: null } }, '"filter.state" is not an argument: choose from status, '],
    ["list_issues", { filter: "open" }, "filter must be an object."],
    ["list_issues", { limit: "ten" }, "limit must be a number."],
    ["create_issues", { issues: [{ title: "a" }, { titel: "b" }] }, '"issues[1].titel" is not an argument'],
    ["create_issues", { issues: [{ title: "a", labels: [1] }] }, "issues[0].labels[0] must be a string."],
    ["create_issues", { issues: [{ title: "a", type: "bug", issue_type: "epic" }] }, "type and issue_type"],
    ["capture_issue", { problem: "a", acceptance_criteria: 3 }, "acceptance_criteria must be a string or a list"],
    ["finish_work", { id: "t-1", lease: { id: "x" } }, "lease must be a string."],
    ["remember", { slug: "a", text: "b", forget: true }, "forget deletes"],
    ["ready_work", { all: true, owner: "a", name: "b" }, "all spans every repository"],
  ])("%s refuses %j", async (tool, input, message) => {
    const { refusal } = await overHttp(stack, await stack.newRepository());
    expect(await refusal(tool, input)).toContain(`invalid_argument: ${message}`);
  });

  test("every tool refuses an unknown argument, and an unknown tool is a protocol error", async () => {
    const { client, refusal } = await overHttp(stack);
    for (const { name } of (await client.listTools()).tools) {
      expect(await refusal(name, { colour: "red" })).toMatch(/^invalid_argument: "colour" is not an argument/);
    }
    await expect(client.callTool({ name: "drop_all" })).rejects.toMatchObject({ code: -32602 });
  });

  test.each([
    ["capture_issue", "CaptureService/CaptureIssue", { problem: " \n" }],
    ["capture_issue", "CaptureService/CaptureIssue", { problem: "x".repeat(4001) }],
    ["list_issues", "TrackerService/ListIssues", { filter: { status: "done" } }],
    ["list_issues", "TrackerService/ListIssues", { limit: 0 }],
    ["list_issues", "TrackerService/ListIssues", { limit: 1.5 }],
    ["get_issue", "TrackerService/GetIssue", {}],
    ["claim_work", "TrackerService/ClaimWork", { ttl: "soon" }],
  ])("%s leaves its rules to %s (%#)", async (tool, method, input) => {
    const repository = await stack.newRepository();
    const { reason, message } = await stack.call(method, { ...repository, ...input }).catch((error) => error);
    expect(await (await overHttp(stack, repository)).refusal(tool, input)).toBe(`${reason}: ${message}`);
  });

  test("null counts as left out", async () => {
    const { call } = await overHttp(stack, await stack.newRepository());
    expect(await call("list_issues", { owner: null, name: null, limit: null, filter: { q: null } })).toMatchObject({
      limit: 200,
    });
  });
});

describe("the repository", () => {
  test("is the one named, else the default, and half a name is not completed", async () => {
    const [usual, other] = [await stack.newRepository(), await stack.newRepository()];
    const { call, refusal } = await overHttp(stack, undefined, { headers: { "muster-repo": `acme/${usual.name}` } });
    expect((await call("capture_issue", { problem: "One" })).repository).toBe(`acme/${usual.name}`);
    expect((await call("capture_issue", { ...other, problem: "One" })).repository).toBe(`acme/${other.name}`);
    expect(await refusal("list_issues", { name: other.name })).toMatch(/^invalid_repository: /);
    expect(await (await overHttp(stack)).refusal("list_issues")).toMatch(/^invalid_repository: /);
  });

  test("ready_work spans all that the caller can see, unless there is a default and `all` is not set", async () => {
    const repositories = [];
    for (const prefix of ["a", "b", "hidden"]) {
      repositories.push(await stack.newRepository({ prefix }));
      await stack.call("TrackerService/CreateIssue", { ...repositories.at(-1), fields: { title: prefix } });
    }
    const { account, token } = await stack.newAccount(repositories[0]);
    await stack.call("AccessService/AddMember", { ...repositories[1], account, role: "read" });
    const [placed, unplaced] = [
      await overHttp(stack, repositories[0], { token }),
      await overHttp(stack, undefined, { token }),
    ];
    expect(idsOf((await placed.call("ready_work")).issues)).toEqual(["a-1"]);
    expect(idsOf((await placed.call("ready_work", { all: true })).issues)).toEqual(["a-1", "b-1"]);
    expect(idsOf((await unplaced.call("ready_work")).issues)).toEqual(["a-1", "b-1"]);
  });

  test("a private one cannot be told from a missing one", async () => {
    const { name } = await stack.newRepository();
    const { refusal } = await overHttp(stack, undefined, await stack.newAccount());
    const [hidden, missing] = await Promise.all(
      [name, "none"].map((name) => refusal("capture_issue", { owner: "acme", name, problem: "x" })),
    );
    expect(hidden).toMatch(/^repository_not_found: /);
    expect(hidden.replace(name, "none")).toBe(missing);
  });
});

describe("/mcp", () => {
  const LIST = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });

  function send({ method = "POST", path = "/mcp", headers = {}, body = LIST }) {
    const usual = {
      authorization: `Bearer ${stack.local.token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    };
    return new Promise<{ status: number; body: string }>((resolve, reject) => {
      request(`${stack.local.http_url}${path}`, { method, headers: { ...usual, ...headers } }, async (response) =>
        resolve({ status: response.statusCode, body: await text(response) }),
      )
        .on("error", reject)
        .end(body);
    });
  }

  test.each([
    ["no token", { headers: { authorization: "" } }, 401, "unauthenticated"],
    ["a wrong token", { headers: { authorization: "Bearer wrong" } }, 401, "unauthenticated"],
    ["a foreign Host", { headers: { host: "rebound.example" } }, 403, "permission_denied"],
    ["a foreign Origin", { headers: { origin: "https://page.example" } }, 403, "permission_denied"],
    ["a default that is no repository", { path: "/mcp?repo=shop" }, 400, "invalid_repository"],
    ["broken JSON", { body: "{" }, 400, "invalid_argument"],
    ["JSON that is too deep", { body: "[".repeat(65) }, 413, "too_large"],
    ["more than 8 MiB", { body: " ".repeat(8 * 2 ** 20 + 1) }, 413, "too_large"],
  ])("refuses %s", async (_what, sent, status, reason) => {
    const answer = await send(sent);
    expect([answer.status, JSON.parse(answer.body).error.reason]).toEqual([status, reason]);
  });

  test("has no stream to GET", async () => {
    expect((await send({ method: "GET", body: "" })).status).toBe(405);
  });

  test("records muster-actor beside the account", async () => {
    const headers = { "muster-actor": encodeURIComponent("büro 1") };
    const { call } = await overHttp(stack, await stack.newRepository(), { headers });
    await call("create_issues", { issues: [{ title: "One" }] });
    expect((await call("get_issue", { id: "t-1" })).history[0]).toMatchObject({ actor: "admin", agent: "büro 1" });
  });
});

test.each(Object.keys(TRANSPORTS))("%s carries nearly 8 MiB, and refuses more without ending", async (name) => {
  const { call, client } = await TRANSPORTS[name](stack, await stack.newRepository());
  const issues = (count: number) => Array(count).fill({ title: "Long", description: "x".repeat(2 ** 20) });
  const tooMuch = await client.callTool({ name: "create_issues", arguments: { issues: issues(11) } }).then(
    ({ content }) => content[0].text,
    ({ message }) => message,
  );
  expect(tooMuch).toContain("too_large");
  expect((await call("create_issues", { issues: issues(7) })).issues).toHaveLength(7);
});

test.each(Object.keys(TRANSPORTS))(
  "%s answers as --json does, with every digit of a number in the text",
  async (name) => {
    const repository = await stack.newRepository();
    const line = '{"id":"a","title":"Big","metadata":{"n":12345678901234567891}}';
    await stack.call("TrackerService/ImportIssues", { ...repository, data: Buffer.from(line).toString("base64") });
    const { client, call } = await TRANSPORTS[name](stack, repository);
    const { stdout } = await stack.cli(["show", "a", "--json", "--repo", `acme/${repository.name}`]);
    expect(await call("get_issue", { id: "a" })).toEqual(JSON.parse(stdout));
    const { content } = await client.callTool({ name: "get_issue", arguments: { id: "a" } });
    expect(content[0].text).toContain('{"n":12345678901234567891}');
  },
);
