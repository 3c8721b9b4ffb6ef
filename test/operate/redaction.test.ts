import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Client, credentials, Metadata, type StatusObject } from "@grpc/grpc-js";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { CreateIssueRequest } from "../../libs/contracts/index.js";
import { Bus } from "../../libs/server/bus/bus.js";
import { PublishedEvents } from "../../libs/server/event-store/published-events.js";
import { Relay } from "../../libs/server/event-store/relay.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { openDatabase } from "../../libs/server/sql/database.js";
import { overHttp } from "../mcp/agent.js";
import { newHome } from "../stack/homes.js";
import { useFixture } from "../support/fixture.js";
import { newFolder } from "../support/folder.js";
import { startServers } from "../support/servers.js";
import { type Repository, startStack } from "../support/stack.js";
import { fleetIn, sha } from "../tracker/fleet.js";
import { publishedEvents, tablesWith } from "./traces.js";

const SHOP = { owner: "acme", name: "shop" };

const stack = useFixture(async () => {
  const folder = mkdtempSync(join(tmpdir(), "muster-test-"));
  mkdirSync(join(folder, "tasks"));
  const sources = { plan: { kind: "markdown", repository: "acme/shop", path: folder, interval: "1h" } };
  writeFileSync(join(folder, "config.yaml"), JSON.stringify({ sources }));
  const started = await startStack({ env: { MUSTER_CONFIG: join(folder, "config.yaml") } });
  return { ...started, folder, stop: () => started.stop().finally(() => rmSync(folder, { recursive: true })) };
});

const nameOf = ({ owner, name }: Repository) => `${owner}/${name}`;
const callIn =
  (repository: Repository) =>
  (method: string, request: object = {}, token?: string) =>
    stack.call(method.includes("/") ? method : `TrackerService/${method}`, { ...repository, ...request }, { token });

/** The tests look for `core`, which is also what an index of words or a cut title would keep. */
function newSecret() {
  const core = `0${randomBytes(8).toString("hex")}`;
  return { core, secret: `pw_${core}"Q/${randomBytes(30).toString("hex")}` };
}

async function placesWith(core: string): Promise<string[]> {
  const urls = new Set(SERVICE_NAMES.map((name) => stack.databaseUrl(name)));
  const tables = (await Promise.all([...urls].map((url) => tablesWith(url, core)))).flat();
  return JSON.stringify(await publishedEvents(stack.natsUrl)).includes(core) ? [...tables, "JetStream"] : tables;
}

/** Leaves out the first line and the checksum. */
async function backupText(): Promise<string> {
  const file = join(newFolder(), "backup");
  expect((await stack.cli(["backup", file])).code).toBe(0);
  return gunzipSync(readFileSync(file).subarray("muster-backup 1\n".length, -32)).toString();
}

/** Gives the secret to every service that takes text. */
async function leak(secret: string, other: Repository) {
  const call = callIn(SHOP);
  await call("CreateIssue", {
    request_id: "first",
    fields: { title: secret, description: `Log in with ${secret}.`, metadata: { secret } },
  });
  await callIn(other)("CreateIssue", { fields: { title: "Waits" }, depends_on: ["acme/shop#t-1"] });
  await call("AddComment", { id: "t-1", text: Array.from({ length: 250 }, (_, index) => `w${index}`).join(" ") });
  await call("AddComment", { id: "t-1", text: `Or x${secret}` });
  await call("UpdateIssue", { id: "t-1", fields: { title: "Log in", description: "" } });
  await call("DeleteIssue", { id: (await call("CreateIssue", { fields: { title: `Gone ${secret}` } })).issue.id });
  await call("Remember", { slug: secret, text: `The password is ${secret}` });
  const line = { id: "old-1", title: "Imported", status: "closed", unknown: secret };
  await call("ImportIssues", { data: Buffer.from(JSON.stringify(line)).toString("base64") });
  await call("CaptureService/CaptureIssue", { problem: `${secret} has expired` });

  const work = await fleetIn(stack, SHOP).start({ filter: { q: "Log in" } });
  const held = { lease: work.lease.id };
  const entries = [{ kind: "text", source: "agent", text: `export PASSWORD=${secret}` }];
  await call("RunsService/AppendTranscript", { ...held, entries, progress: { activity: secret } });
  const files = [{ path: ".env", status: "added", additions: 1, patch: `+${secret}\n` }];
  await call("RunsService/SaveDiff", { ...held, diff: { base_commit: sha("a"), files } });
  const queued = { ...held, branch: "main" };
  await call("MergeQueueService/JoinQueue", queued);
  await call("MergeQueueService/RecordCheck", {
    ...queued,
    tree: sha("b"),
    command: "check",
    is_base: true,
    log: secret,
  });
  const candidate = { state: "checking", parent_tree: sha("c"), tree: sha("d"), base_commit: sha("a") };
  await call("MergeQueueService/ReportCandidate", {
    ...queued,
    candidate,
    pack: Buffer.from(secret).toString("base64"),
  });

  const file = { path: ".env", old_mode: "100644", new_mode: "100644", old_blob: sha("a"), new_blob: sha("b") };
  const change = {
    gate: { name: "standards" },
    change: { branch: "main", base: "base", tree: sha("c") },
    files: [file],
  };
  for (const text of ["VERDICT: accepted", `MINOR .env:1 ${secret} is in it.\nVERDICT: major=0 moderate=0 minor=1`]) {
    const { task } = await call("ReviewGateService/RequestReview", {
      ...change,
      patches: [`+${secret}\n`],
      intent: secret,
    });
    await call("ReviewGateService/SubmitReply", { task_id: task.id, text, session: "talk", model: "scripted" });
  }
  const notification = {
    id: "1",
    reason: "mention",
    repository: "acme/shop",
    number: 1,
    actor: "builder",
    title: secret,
  };
  await call("TriageService/SubmitNotification", { notification });
  const taskFile = join(stack.folder, "tasks/one.md");
  for (const body of [secret, "Removed at the source"]) {
    writeFileSync(taskFile, `---\ntitle: One\nstatus: todo\n---\n${body}\n`);
    await call("SourceService/SyncSource", { source: "plan" });
  }
  return { run: work.run, change };
}

describe("a redaction", () => {
  test("leaves nothing in any table, the stream or a new backup, also after a rebuild, and breaks nothing", async () => {
    const [{ core, secret }, other, call] = [newSecret(), await stack.newRepository(), callIn(SHOP)];
    await call("AccessService/CreateRepository", { prefix: "t" });
    const { run, change } = await leak(secret, other);
    const withText = SERVICE_NAMES.filter((name) => name !== "gateway").map((name) => name.replace("-", "_"));
    const owners = async () => [...new Set((await placesWith(core)).map((place) => place.split(".")[0]))].sort();
    await expect.poll(owners).toEqual(["JetStream", ...withText].sort());
    const forms = [core, Buffer.from(core).toString("hex")];
    const backupBefore = await backupText();
    expect(forms.filter((form) => backupBefore.includes(form))).toEqual(forms);
    const readLog = async () =>
      (await call("EventService/ListEvents", { services: ["tracker-projection"], limit: 500 })).events;
    const [logBefore, verdictBefore] = [await readLog(), await call("ReviewGateService/GetVerdict", change)];

    const { account, token } = await stack.newAccount(SHOP, "maintain");
    const redact = (...flags: string[]) =>
      stack.cli(["redact", "--repo", "acme/shop", ...flags], {
        stdin: `\uFEFF${secret}\r\n`,
        env: { MUSTER_TOKEN: token },
      });
    expect((await redact("--preview")).stdout).toMatch(/runs +batches +1/);
    expect(await readLog()).toEqual(logBefore);
    const { code, stdout, stderr } = await redact();
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toMatch(/removed the text from acme\/shop.*backups.*Forges.*subscribers/s);
    expect(stdout).not.toContain(core);

    expect(await placesWith(core)).toEqual([]);
    await stack.call("AdminService/Rebuild");
    expect(await placesWith(core)).toEqual([]);
    const backupAfter = await backupText();
    expect(forms.filter((form) => backupAfter.includes(form))).toEqual([]);

    const { events } = await call("EventService/ListEvents", { services: ["gateway"] });
    const { actor, text_redacted } = events.at(-1);
    const marker = `[redacted ${text_redacted.redaction_id}]`;
    const log = (await readLog()).slice(0, logBefore.length);
    const changed = log.filter((event, index) => JSON.stringify(event) !== JSON.stringify(logBefore[index]));
    expect(actor.account).toBe(account);
    expect(text_redacted.places[0]).toMatchObject({
      table: "events",
      positions: changed.map(({ position }) => position),
    });
    expect(log.map(({ id }) => id)).toEqual(logBefore.map(({ id }) => id));
    expect((await call("GetIssue", { id: "t-1", ref: "1" })).issue).toMatchObject({
      description: `Log in with ${marker}.`,
      metadata: { secret: marker },
    });
    expect((await call("RunsService/ReadTranscript", { run_id: run.id })).entries[0].text).toMatch(
      /^export PASSWORD=\*+$/,
    );
    expect((await call("CaptureService/FindSimilar", { text: core })).similar).toEqual([]);
    expect(JSON.stringify(await call("ReviewGateService/GetVerdict", change))).toBe(
      JSON.stringify(verdictBefore).replaceAll(JSON.stringify(secret).slice(1, -1), marker),
    );
    expect((await stack.call("AdminService/GetStatus")).services.flatMap(({ problems }) => problems)).toEqual([]);
  });

  test("reaches plans, reports, runs and the merge queue, names their issues, and leaves them usable", async () => {
    const [{ core, secret }, repository] = [newSecret(), await stack.newRepository()];
    const [call, fleet] = [callIn(repository), fleetIn(stack, repository)];
    const start = async (title: string, deliver = "") => {
      await call("CreateIssue", { fields: { title, deliver } });
      return fleet.start({ delivers: ["change", "plan", "report"], filter: { q: title } });
    };
    const child = (title: string) => ({ key: "api", fields: { title, acceptance_criteria: secret }, labels: [secret] });
    await (await start("Checkout", "plan")).finish("planned", { plan: { issues: [child(secret)] }, summary: secret });
    await fleet.call("EditPlan", {
      id: "t-1",
      issues: [child(`Use ${secret}`)],
      request_id: `edit-${repository.name}`,
    });
    await (await start("Audit", "report")).finish("reported", { report_text: `Found ${secret}`, summary: secret });
    const asking = await start("Deploy");
    await asking.finish("needs_person", { summary: `Is ${secret} right?`, log: `> login ${secret}` });
    await fleet.call("AnswerQuestion", { id: "t-3", text: `Yes, ${secret}` });
    await call("CloseIssue", { id: "t-3" });

    // Output arrives in pieces, and neither piece is the secret.
    const printing = await start("Print");
    let offset = 0;
    for (const text of [`é ${secret.slice(0, 25)}`, secret.slice(25, 50), `${secret.slice(50)} é`]) {
      const entries = [{ kind: "output", source: "check", text }];
      await call("RunsService/AppendTranscript", { lease: printing.lease.id, offset, entries });
      offset += Buffer.byteLength(text);
    }

    const queued = { lease: (await start("Land")).lease.id, branch: "main" };
    const queue = (method: string, request = {}) => call(`MergeQueueService/${method}`, { ...queued, ...request });
    const base = { tree: sha("b"), command: "check" };
    await queue("JoinQueue");
    await queue("LeaveQueue", { reason: "returned", detail: `The check printed ${secret}` });
    await queue("RecordCheck", { ...base, is_base: true, log: `401 for ${secret}` });
    const filed = (await queue("JudgeBase", { ...base, commit: sha("e"), is_tip: true })).issue_id;
    await call("CreateIssue", { fields: { title: "Has no secret" } });
    const cut = await stack.cli(["capture", secret, "--repo", nameOf(repository), "--json"]);
    expect(JSON.parse(cut.stdout).issue).toMatchObject({ id: "t-8", title: expect.not.stringContaining(secret) });
    await expect.poll(() => placesWith(core)).toEqual(expect.arrayContaining(["runs.batches", "triage.inbox_items"]));

    const preview = await stack.cli(["redact", "--preview", "--repo", nameOf(repository)], { stdin: secret });
    expect(preview.stdout).toContain(`\nIssues: t-1, t-2, t-3, t-4, t-5, ${filed}, t-8\n`);
    const { redaction_id, finished } = await call("AdminService/Redact", { text: secret });
    expect([finished, await placesWith(core)]).toEqual([true, []]);
    await stack.call("AdminService/Rebuild");
    expect(await placesWith(core)).toEqual([]);

    const marker = `[redacted ${redaction_id}]`;
    const { entries } = await call("RunsService/ReadTranscript", { run_id: printing.run.id });
    expect(entries.map(({ text }) => text).join("")).toBe(`é ${"*".repeat(secret.length)} é`);
    expect((await call("GetIssue", { id: "t-2" })).issue.report).toBe(`Found ${marker}`);
    expect((await call("GetIssue", { id: filed })).issue.description).toContain(`401 for ${marker}`);
    expect((await fleet.call("GetRun", { id: asking.run.id })).run.log).toBe(`> login ${marker}`);
    const { digest } = await fleet.call("GetPlan", { id: "t-1" });
    expect((await fleet.call("ApproveChange", { id: "t-1", digest })).created).toMatchObject([
      { title: `Use ${marker}` },
    ]);
    expect(await placesWith(core)).toEqual([]);
  });

  test("of a pasted file leaves its ordinary lines in other texts, and says which those are", async () => {
    const [{ core }, repository] = [newSecret(), await stack.newRepository()];
    const call = callIn(repository);
    const file = `NODE_ENV=production\nAPI_KEY=${core}\n\nDB_PASSWORD=a&b-${core.slice(8)}\nPUBLIC_URL=https://shop.example.com`;
    const ordinary = "It fails with NODE_ENV=production and PUBLIC_URL=https://shop.example.com";
    for (const description of [`Mine is:\n${file}`, ordinary, `Is ${core} the key?`])
      await call("CreateIssue", { fields: { title: "Settings", description } });
    // beads writes an ampersand like this.
    const line = JSON.stringify({ id: "old-1", title: "Old", notes: file }).replace("&", "\\u0026");
    await call("ImportIssues", { data: Buffer.from(line).toString("base64") });

    const { stdout } = await stack.cli(["redact", "--repo", nameOf(repository)], { stdin: `${file}\n` });
    expect(stdout).toMatch(/Issues: old-1, t-1, t-3\n.*look secret.*: 2, 4\n.*look ordinary.*: 1, 5\n/);
    const marker = `[redacted ${/Redaction (\w+)/.exec(stdout)?.[1]}]`;
    const exported = (await call("ExportIssues")).jsonl.trim().split("\n");
    expect(exported.map((text) => JSON.parse(text)).map(({ notes, description }) => notes ?? description)).toEqual([
      marker,
      `Mine is:\n${marker}`,
      ordinary,
      `Is ${marker} the key?`,
    ]);
    expect(await placesWith(core.slice(8))).toEqual([]);
  });

  test("reaches every deleted repository that had a name, for an administrator, and not the one that has it now", async () => {
    const [{ core, secret }, other] = [newSecret(), await stack.newRepository()];
    const named = { owner: "acme", name: "reused" };
    const { token } = await stack.newAccount(other, "maintain");
    const redact = (flags: string[], env = {}) =>
      stack.cli(["redact", "--repo", "ACME/reused", ...flags], { stdin: secret, env });
    expect((await redact(["--deleted"])).stderr).toContain("No deleted repository");
    for (const name of ["reused", "renamed"]) {
      const call = callIn(named);
      await call("AccessService/CreateRepository", { prefix: "t" });
      await call("CaptureService/CaptureIssue", { problem: `${secret} has expired` });
      await call("UpdateIssue", { id: "t-1", fields: { title: secret } });
      await callIn(other)("CreateIssue", { fields: { title: "Waits" }, depends_on: ["acme/reused#t-1"] });
      await (await fleetIn(stack, named).start()).finish("needs_person", { log: secret });
      await call("AccessService/RenameRepository", { new_owner: "acme", new_name: name });
      await call("AccessService/SetArchived", { archived: true });
      await call("AccessService/DeleteRepository", { name });
    }
    expect((await redact([])).stderr).toContain("--deleted");
    expect((await redact(["--deleted"], { MUSTER_TOKEN: token })).stderr).toContain("Only an administrator");
    await callIn(named)("AccessService/CreateRepository", { prefix: "t" });
    await callIn(named)("CreateIssue", { fields: { title: secret } });

    const { code, stdout } = await redact(["--deleted"]);
    expect([code, stdout.match(/removed the text from the deleted/g)?.length]).toEqual([0, 2]);
    expect((await callIn(named)("GetIssue", { id: "t-1" })).issue.title).toBe(secret);
    await redact([]);
    expect(await placesWith(core)).toEqual([]);
    expect((await stack.call("AdminService/GetStatus")).services.flatMap(({ problems }) => problems)).toEqual([]);
  });

  test("works under a repository's former name, and prints the current one", async () => {
    const [{ core, secret }, former] = [newSecret(), await stack.newRepository()];
    await callIn(former)("CreateIssue", { fields: { title: secret } });
    await callIn(former)("AccessService/RenameRepository", { new_owner: "acme", new_name: "current" });

    const { stdout } = await stack.cli(["redact", "--repo", nameOf(former)], { stdin: secret });
    expect(stdout).toContain("removed the text from acme/current");
    expect(await placesWith(core)).toEqual([]);
  });

  test("changes no other repository, and the relay does not take its deleted messages for lost ones", async () => {
    const [{ core, secret }, one, two] = [newSecret(), await stack.newRepository(), await stack.newRepository()];
    const create = (repository: Repository, title: string, request_id = "") =>
      callIn(repository)("CreateIssue", { fields: { title }, request_id });
    for (const title of ["Before", secret, "After"]) await create(one, title);
    const created = await create(two, secret, core.slice(0, 7));
    expect((await callIn(one)("AdminService/Redact", { text: secret })).finished).toBe(true);
    expect(await create(two, secret, core.slice(0, 7))).toEqual(created);
    expect((await callIn(two)("GetIssue", { id: "t-1" })).issue.title).toBe(secret);

    const logger = createLogger("silent");
    const db = openDatabase<never>({
      url: stack.databaseUrl("tracker-projection"),
      schema: "tracker_projection",
      logger,
    });
    const bus = await Bus.connect("tracker-projection", stack.natsUrl, logger);
    onTestFinished(async () => void (await Promise.all([db.destroy(), bus.close()])));
    const republished: string[] = [];
    bus.connection.subscribe("muster.events.>", { callback: (_error, { subject }) => void republished.push(subject) });
    await new Relay(db, new PublishedEvents(bus)).runOnce();
    const { id } = (await callIn(one)("AccessService/GetRepository")).repository;
    expect(republished.filter((subject) => subject.includes(id))).toEqual([]);
    const published = (await publishedEvents(stack.natsUrl)).filter(
      ({ stream }) => stream === `tracker-projection.${id}`,
    );
    expect(published.map(({ position }) => position)).toEqual([1, 3]);
  });

  test("that is killed halfway finishes after a restart", async () => {
    const [{ core, secret }, { databaseUrl, natsUrl, stop }] = [newSecret(), await startServers()];
    onTestFinished(stop);
    const home = newHome({ MUSTER_DATABASE_URL: databaseUrl, MUSTER_NATS_URL: natsUrl });
    await home.up();
    await home.call("AccessService/CreateRepository", SHOP);
    await home.call("CaptureService/CaptureIssue", { ...SHOP, problem: `Rotate ${secret}` });
    // The tracker's log is rewritten first. This lock stops the redaction at the next one.
    const holder = new pg.Client(databaseUrl);
    await holder.connect();
    await holder.query("begin; select from capture.streams for update");
    const cutOff = home.call("AdminService/Redact", { ...SHOP, text: secret }).catch(() => "cut off");
    const logsWithText = async () => (await tablesWith(databaseUrl, core)).filter((name) => name.endsWith(".events"));
    await expect.poll(logsWithText).toEqual(["capture.events"]);
    await home.kill("muster");
    await holder.end();
    expect(await cutOff).toBe("cut off");

    await home.up();
    await expect.poll(() => tablesWith(databaseUrl, core)).toEqual([]);
    expect(JSON.stringify(await publishedEvents(natsUrl))).not.toContain(core);
    const { events } = await home.call("EventService/ListEvents", { ...SHOP, services: ["gateway"] });
    expect(events.filter(({ type }) => type === "TextRedacted")).toMatchObject([{ actor: { account: "admin" } }]);
  });

  test("is refused whole for a text that Muster needs, and needs a maintainer", async () => {
    const repository = await stack.newRepository({ prefix: "billing" });
    const call = callIn(repository);
    await call("CreateIssue", { fields: { title: "About billing-1" } });
    await expect(call("AdminService/Redact", { text: "billing-1" })).rejects.toThrow("would break the field issue_id");
    await expect(call("AdminService/Redact", { text: "About" })).rejects.toThrow("too short");
    const { token } = await stack.newAccount(repository);
    await expect(call("AdminService/Redact", { text: "About billing" }, token)).rejects.toMatchObject({
      reason: "permission_denied",
    });
    expect((await call("GetIssue", { id: "billing-1" })).issue.title).toBe("About billing-1");
  });
});

test("a write that holds a token succeeds with a warning, over HTTP, gRPC and MCP", async () => {
  const repository = await stack.newRepository();
  // This title's length is encoded as a letter, right before the token.
  const title = `ghp_${"a1".repeat(31)}`;
  const run = (...args: string[]) => stack.cli([...args, "--repo", nameOf(repository)]);
  expect(await run("create", title)).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^warning: .*muster redact/),
  });
  expect([
    (await run("search", title)).stderr,
    (await run("create", "A task-with-a-very-long-hyphenated-name")).stderr,
  ]).toEqual(["", ""]);

  const { client } = await overHttp(stack, repository);
  const { content } = await client.callTool({ name: "update_issue", arguments: { id: "t-1", comment: title } });
  expect(content.map(({ text }) => text.startsWith("warning: "))).toEqual([false, true]);

  const grpc = new Client(stack.local.grpc_address, credentials.createInsecure());
  onTestFinished(() => grpc.close());
  const request = CreateIssueRequest.encode(
    CreateIssueRequest.fromPartial({ ...repository, fields: { title } }),
  ).finish();
  const headers = Metadata.fromHttp2Headers({ authorization: `Bearer ${stack.local.token}` });
  const call = grpc.makeUnaryRequest(
    "/muster.v1.TrackerService/CreateIssue",
    Buffer.from,
    Buffer.from,
    request,
    headers,
    () => {},
  );
  const { metadata } = await new Promise<StatusObject>((resolve) => call.on("status", resolve));
  expect(metadata.get("muster-warning").join()).toContain("muster redact");
});
