import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { postSignIn } from "../../libs/client/json-client.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import { gatewayService } from "../../services/gateway/service.js";
import { newCheckout } from "../review/checkout.js";
import { newHome } from "../stack/homes.js";
import { useFixture } from "../support/fixture.js";
import { newFolder } from "../support/folder.js";
import { FREE_PORTS, type Repository, startStack } from "../support/stack.js";
import { fleetIn } from "../tracker/fleet.js";

const PLANS = { owner: "acme", name: "plans" };

const stack = useFixture(async () => {
  const folder = mkdtempSync(join(tmpdir(), "muster-test-"));
  mkdirSync(join(folder, "tasks"));
  const sources = { plan: { kind: "markdown", repository: "acme/plans", path: folder, interval: "1h" } };
  writeFileSync(join(folder, "config.yaml"), stringify({ sources }));
  const started = await startStack({ env: { MUSTER_CONFIG: join(folder, "config.yaml") } });
  return { ...started, folder, stop: () => started.stop().finally(() => rmSync(folder, { recursive: true })) };
});

const access = (method: string, request: object = {}, token?: string) =>
  stack.call(`AccessService/${method}`, request, { token });
const tracker = (method: string, repository: Repository, request: object = {}, token?: string) =>
  stack.call(`TrackerService/${method}`, { ...repository, ...request }, { token });
const create = async (repository: Repository, title = "Work") =>
  (await tracker("CreateIssue", repository, { fields: { title } })).issue.id;
const statusOf = async (repository: Repository, id: string) =>
  (await tracker("GetIssue", repository, { id })).issue.status;
const readyIn = async (repository: object) => (await tracker("ReadyWork", repository, { limit: 500 })).issues;
const nameOf = ({ owner, name }: Repository) => `${owner}/${name}`;
const reasonOf = (call: Promise<unknown>) =>
  call.then(
    () => "none",
    ({ reason }) => reason,
  );

async function rename(repository: Repository, name = `${repository.name}-2`): Promise<Repository> {
  await access("RenameRepository", { ...repository, new_owner: "corp", new_name: name });
  return { owner: "corp", name };
}

async function remove(repository: Repository) {
  await access("SetArchived", { ...repository, archived: true });
  await access("DeleteRepository", repository);
}

describe("an account", () => {
  test("that is disabled loses its tokens, waiting calls, claims and runs everywhere, and gets only its roles back", async () => {
    const [one, two] = [await stack.newRepository(), await stack.newRepository()];
    const [{ account, token }, other] = [await stack.newAccount(one), await stack.newAccount(one)];
    await access("AddMember", { ...two, account, role: "write" });
    for (const repository of [one, one, two]) await create(repository);
    await tracker("ClaimWork", one, { id: "t-1", ttl: "0" }, token);
    await tracker("ClaimWork", one, { id: "t-2", ttl: "0" }, other.token);
    const fleet = fleetIn(stack, two);
    await fleet.start({}, { token });
    const { cursor } = await stack.call("EventService/ListEvents", { ...one, cursor: "now", services: ["capture"] });
    const feed = { ...one, cursor, services: ["capture"], wait: "60s" };
    const waiting = reasonOf(stack.call("EventService/ListEvents", feed, { token }));

    expect((await stack.cli(["account", "disable", account.toUpperCase()])).stdout).toContain(`Disabled ${account}.`);
    expect(await waiting).toBe("unauthenticated");
    await expect.poll(() => fleet.outcomes()).toEqual(["revoked"]);
    await expect.poll(() => statusOf(one, "t-1")).toBe("open");
    expect([await statusOf(one, "t-2"), await statusOf(two, "t-1")]).toEqual(["in_progress", "open"]);
    expect(JSON.stringify(await tracker("ListHistory", one, { id: "t-1" }))).toContain(`${account} was disabled`);
    expect(await reasonOf(access("CreateToken", { account }))).toBe("account_disabled");

    await access("EnableAccount", { account });
    await stack.call("AdminService/Rebuild");
    await expect(access("GetCaller", {}, token)).rejects.toThrow("has been revoked");
    const fresh = await access("CreateToken", { account });
    expect((await tracker("ClaimWork", two, {}, fresh.token)).issue.id).toBe("t-1");
  });

  test.each([
    ["RemoveMember", {}],
    ["AddMember", { role: "read" }],
  ])("loses an endless claim when %s takes its right to write", async (method, request) => {
    const repository = await stack.newRepository({ public: true });
    const { account, token } = await stack.newAccount(repository);
    await tracker("ClaimWork", repository, { id: await create(repository), ttl: "0" }, token);
    await access(method, { ...repository, account, ...request });
    await expect.poll(() => statusOf(repository, "t-1")).toBe("open");
  });

  test("stays an administrator if it is the last one, also when two demote each other at once", async () => {
    for (const [method, request] of [["DisableAccount"], ["SetAdmin", { admin: false }]])
      expect(await reasonOf(access(method, { account: "admin", ...request }))).toBe("last_administrator");
    const { account, token } = await stack.newAccount();
    await stack.cli(["account", "promote", account]);
    const demotions = [access("SetAdmin", { account }), access("SetAdmin", { account: "admin" }, token)];
    const reasons = await Promise.all(demotions.map(reasonOf));
    expect(reasons.toSorted()).toEqual(["none", "permission_denied"]);
    if (reasons[1] === "none") await access("SetAdmin", { account: "admin", admin: true }, token);
    await stack.cli(["account", "demote", account]);
    expect(await reasonOf(access("ListAccounts", {}, token))).toBe("permission_denied");
  });
});

describe("a repository", () => {
  test("that is renamed keeps its old names, tokens and edges, and its new events carry the new name", async () => {
    const [old, other] = [await stack.newRepository(), await stack.newRepository()];
    for (const repository of [old, old, other]) await create(repository);
    await tracker("AddEdge", other, { from: "t-1", to: `${nameOf(old)}#t-1` });
    const { token } = await access("CreateToken", { repositories: [nameOf(old)] });
    const between = await rename(old);
    const { stdout } = await stack.cli(["repo", "rename", "corp/store", "--repo", nameOf(old)]);
    expect(stdout).toContain(`still lead to it: ${nameOf(old)}, ${nameOf(between)}.`);

    const blockers = async () => JSON.stringify(await tracker("GetIssue", other, { id: "t-1" })).match(/[\w/-]+#t-\d/g);
    await expect.poll(blockers).toContain("corp/store#t-1");
    await stack.call("AdminService/Rebuild");
    await tracker("AddEdge", other, { from: "t-1", to: `${nameOf(between).toUpperCase()}#t-2` });
    await tracker("RemoveEdge", other, { from: "t-1", to: `${nameOf(old)}#t-2` });
    expect(new Set(await blockers())).toEqual(new Set(["corp/store#t-1"]));
    await tracker("CloseIssue", old, { id: "t-1" }, token);
    await expect.poll(() => readyIn(other)).toHaveLength(1);
    const { events } = await stack.call("EventService/ListEvents", { ...between, services: ["tracker-projection"] });
    expect([events[0].repository, events.at(-1).repository]).toEqual([nameOf(old), "corp/store"]);

    expect(await access("CreateRepository", old)).toMatchObject({ created: false, repository: { name: "store" } });
    const taking = access("RenameRepository", { ...other, new_owner: old.owner, new_name: old.name });
    await expect(taking).rejects.toThrow("still leads to corp/store");
    const back = await access("RenameRepository", { ...between, new_owner: old.owner, new_name: old.name });
    expect(back).toMatchObject({ repository: old, former_names: [nameOf(between), "corp/store"] });
  });

  test("that is renamed has its new name in links and output, in a checkout that uses the old one", async () => {
    const old = await stack.newRepository();
    const { account } = await stack.newAccount();
    const renamed = nameOf(await rename(old));
    const cwd = newFolder({ "muster.yaml": `repository: ${nameOf(old)}` });
    const said = async (...args: string[]) => {
      const { code, stdout, stderr } = await stack.cli(args, { cwd });
      expect(code, stderr).toBe(0);
      return decodeURIComponent(stdout + stderr);
    };
    for (const command of [
      `invite ${account} --role write`,
      "board --print",
      `member add ${account} --role read`,
      `member rm ${account}`,
      "pause",
      "resume",
    ]) {
      const output = await said(...command.split(" "));
      expect(output).toContain(renamed);
      expect(output).not.toContain(nameOf(old));
    }
    expect(await said("init")).toBe(`${renamed} exists already.\n`);
    expect(await said("mcp", "install", "cursor")).toContain(`is connected to ${renamed}`);
    expect(await said("doctor")).toContain(`${renamed}, by its former name ${nameOf(old)}`);
  });

  test("that is archived says so to whoever gives or gets a role there", async () => {
    const repository = await stack.newRepository();
    const name = nameOf(repository);
    await access("SetArchived", { ...repository, archived: true });
    const cli = (command: string) => stack.cli([...command.split(" "), "--repo", name]);
    const warning = `warning: ${name} is archived`;

    const { stdout, stderr } = await cli("invite latecomer --role write");
    expect(stderr).toContain(warning);
    const code = stdout.trim().split("#invitation=")[1];
    expect(await postSignIn(stack.local.http_url, "/invitation", { code })).toMatchObject({
      rights: expect.stringContaining(`write in ${name} [archived, read-only]`),
    });
    expect((await cli("member add latecomer --role maintain")).stderr).toContain(warning);
    expect((await cli("member add latecomer --role read")).stderr).toBe("");
    expect((await cli("doctor")).stdout).toMatch(/^warn +repository .* is archived/m);
  });

  test("that is renamed signs with the key in muster.yaml, so trailers from before and after verify by either name", async () => {
    const checkout = await newCheckout(stack);
    const land = async (text: string, ...flags: string[]) => {
      await checkout.stage({ "src/a.ts": text });
      const { gates } = await checkout.review(flags);
      await checkout.commit("Add a", gates[0].trailer);
    };
    await land("before");
    const renamed = nameOf(await rename(checkout.repository));
    await land("after", "--repo", renamed);
    const verify = async (...flags: string[]) =>
      (await checkout.cli(["gate", "verify", "HEAD~2..HEAD", ...flags])).code;
    expect([await verify(), await verify("--repo", renamed)]).toEqual([0, 0]);
    expect(await verify("--repo", nameOf(await stack.newRepository()))).toBe(1);
  });

  test("that is archived ends its runs and waiting workers, refuses writes, and can be read and brought back", async () => {
    const repository = await stack.newRepository();
    const fleet = fleetIn(stack, repository);
    await create(repository, "Archived work");
    const work = await fleet.start();
    const waiting = reasonOf(fleet.tryStart({ wait: "60s", filter: { label: "none" } }));
    await stack.cli(["repo", "archive", "--repo", nameOf(repository)]);
    expect([await waiting, await reasonOf(work.report()), await reasonOf(create(repository))]).toEqual(
      Array(3).fill("repository_archived"),
    );
    await expect.poll(() => fleet.outcomes()).toEqual(["revoked"]);
    const listed = async () => (await readyIn({})).some(({ title }) => title === "Archived work");
    await expect.poll(listed).toBe(false);
    await stack.newAccount(repository, "read");

    await stack.cli(["repo", "unarchive", "--repo", nameOf(repository)]);
    await expect.poll(listed).toBe(true);
    expect((await fleet.start()).issue.id).toBe("t-1");
  });

  test("keeps its merge queue through a rename, and loses it when it is archived and deleted", async () => {
    const old = await stack.newRepository();
    await create(old);
    const { lease } = await fleetIn(stack, old).start();
    const queue = (method: string, repository: Repository, request: object = {}) =>
      stack.call(`MergeQueueService/${method}`, { ...repository, ...request });
    await queue("JoinQueue", old, { lease: lease.id, branch: "main" });
    const renamed = await rename(old);
    expect((await queue("GetQueue", renamed)).queues).toMatchObject([{ changes: [{ job_id: "t-1" }] }]);

    await access("SetArchived", { ...renamed, archived: true });
    expect(await reasonOf(queue("MoveToFront", old, { id: "t-1" }))).toBe("repository_archived");
    await expect
      .poll(() => queue("GetQueue", old))
      .toMatchObject({ queues: [], departures: [{ reason: "run_ended" }] });
    const namesInEvents = async () =>
      (await stack.call("EventService/ListEvents", { services: ["merge-queue"] })).events.map((e) => e.repository);
    expect(await namesInEvents()).toEqual([nameOf(old), nameOf(renamed)]);

    await access("DeleteRepository", renamed);
    await access("CreateRepository", old);
    expect([await namesInEvents(), (await queue("GetQueue", old)).departures]).toEqual([[], []]);
  });

  test("that is deleted shows nowhere, blocks nothing and frees its names, also after a rebuild and a restore", async () => {
    const [old, other] = [await stack.newRepository({ public: true }), await stack.newRepository()];
    for (const repository of [old, other, other]) await create(repository, repository === old ? "Doomed" : "Kept");
    await tracker("AddEdge", other, { from: "t-1", to: `${nameOf(old)}#t-1` });
    await tracker("AddEdge", old, { from: "t-1", to: `${nameOf(other)}#t-2` });
    const member = await stack.newAccount(old);
    const doomed = await rename(old);
    expect(await reasonOf(access("DeleteRepository", doomed))).toBe("repository_not_archived");
    await access("SetArchived", { ...doomed, archived: true });
    await expect(access("DeleteRepository", old)).rejects.toThrow("give its current name");
    const deletion = { ...doomed, request_id: "delete" };
    expect(await access("DeleteRepository", deletion)).toEqual(await access("DeleteRepository", deletion));

    await expect.poll(() => readyIn(other)).toHaveLength(2);
    // This was a cycle through the deleted repository.
    await tracker("AddEdge", other, { from: "t-2", to: "t-1" });
    expect((await access("CreateRepository", old)).created).toBe(true);
    await stack.call("AdminService/Rebuild");

    const [file, home] = [join(newFolder(), "backup"), newHome()];
    expect((await stack.cli(["backup", file])).code).toBe(0);
    expect((await home.cli(["restore", file])).code).toBe(0);
    await home.up();
    for (const { call } of [stack, home]) {
      expect(await reasonOf(call("TrackerService/GetIssue", { ...doomed, id: "t-1" }))).toBe("repository_not_found");
      expect((await call("TrackerService/ListIssues", old)).total).toBe(0);
      const listing = await call("AccessService/ListRepositories", {}, { token: member.token });
      expect(JSON.stringify([listing, await call("AccessService/ListRepositories")])).not.toContain(doomed.name);
      const { events } = await call("EventService/ListEvents", { services: ["gateway"], limit: 500 });
      expect(events.map(({ type }) => type)).toContain("RepositoryDeleted");
      const trackerEvents = await call("EventService/ListEvents", { services: ["tracker-projection"], limit: 500 });
      expect(trackerEvents.events.filter(({ repository }) => [old, doomed].map(nameOf).includes(repository))).toEqual(
        [],
      );
    }
  });

  test("keeps its source through a rename, and after a deletion the next repository of that name gets it", async () => {
    writeFileSync(join(stack.folder, "tasks/one.md"), "---\ntitle: One\nstatus: todo\n---\n");
    await access("CreateRepository", PLANS);
    const renamed = await rename(PLANS);
    await stack.call("SourceService/SyncSource", { ...renamed, source: "plan" });
    const sourcesOf = async (repository: Repository) =>
      (await stack.call("SourceService/ListSources", repository)).sources;
    await expect.poll(() => sourcesOf(renamed)).toMatchObject([{ repository: nameOf(renamed), tasks: 1 }]);
    await remove(renamed);
    await access("CreateRepository", PLANS);
    await expect.poll(async () => (await tracker("ListIssues", PLANS)).total).toBe(1);
    expect((await stack.call("AdminService/GetStatus")).services.flatMap(({ problems }) => problems)).toEqual([]);
  });
});

test("a restart leaves a disabled `admin` disabled, and a new MUSTER_ADMIN_TOKEN brings it back", async () => {
  const start = async (env: object) => {
    const gateway = await startService(gatewayService, {
      settings: loadSettings({ ...FREE_PORTS, ...env }),
      peers: SERVICE_NAMES,
      databaseUrl: stack.databaseUrl("gateway"),
      natsUrl: stack.natsUrl,
      logger: createLogger("error"),
    });
    onTestFinished(gateway.stop);
    return gateway.handle;
  };
  await access("CreateAccount", { name: "owner", admin: true });
  const { token } = await access("CreateToken", { account: "owner" });
  await access("SetAdmin", { account: "admin", admin: false }, token);
  const gateway = await start({});
  expect(await gateway.ensureAdminToken(stack.local.token)).toBe(stack.local.token);
  await access("DisableAccount", { account: "admin" }, token);
  expect(await reasonOf(access("GetCaller", {}, await gateway.ensureAdminToken()))).toBe("unauthenticated");

  const rescue = `mst_${"7".repeat(64)}`;
  await start({ MUSTER_ADMIN_TOKEN: rescue });
  expect((await access("GetCaller", {}, rescue)).account).toMatchObject({ name: "admin", admin: true });
});
