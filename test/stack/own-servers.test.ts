import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { databaseVariable } from "../../deploy/local/configuration.js";
import { type GatewayHandle, SERVICE_NAMES, SERVICES, type ServiceName } from "../../deploy/local/services.js";
import { Teardown } from "../../deploy/local/teardown.js";
import { LogServiceDefinition } from "../../libs/contracts/internal.js";
import { isOptionalService } from "../../libs/domain/services/optional-services.js";
import { Bus } from "../../libs/server/bus/bus.js";
import { systemContext } from "../../libs/server/bus/call.js";
import { isAbsent, isForbidden } from "../../libs/server/bus/caller.js";
import { operatorConfig } from "../../libs/server/config/operator-config.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import { callGateway } from "../support/call.js";
import { query } from "../support/query.js";
import { useServers } from "../support/servers.js";
import { FREE_PORTS } from "../support/stack.js";
import { newProject } from "../worker/project.js";
import { expectOneSentence, newHome, SHOP } from "./homes.js";

const servers = useServers();

async function schemasIn(url: string): Promise<string[]> {
  const rows = await query(url, "select distinct schemaname from pg_tables where tableowner = current_user order by 1");
  return rows.map(({ schemaname }) => schemaname);
}

async function ownServers() {
  await servers.wipeNats();
  await servers.restartNats();
  return { MUSTER_DATABASE_URL: await servers.newDatabase(), MUSTER_NATS_URL: servers.natsUrl };
}

test("up runs on servers of one's own, and a service can have a database to itself", async () => {
  const env = { ...(await ownServers()), MUSTER_TRACKER_PROJECTION_DATABASE_URL: await servers.newDatabase() };
  const home = newHome(env);
  await home.up();

  await home.call("AccessService/CreateRepository", SHOP);
  expect((await home.cli(["capture", "The cart forgets its items", "--repo", "acme/shop"])).code).toBe(0);

  expect(home.running().map(({ kind }) => kind)).toEqual(["muster"]);
  expect(existsSync(join(home.path, "postgres"))).toBe(false);
  expect(home.local()).toMatchObject({ nats_url: servers.subscriber.nats_url, nats_user: "", nats_password: "" });
  expect(await schemasIn(env.MUSTER_DATABASE_URL)).toEqual([
    "capture",
    "gateway",
    "merge_queue",
    "review_gate",
    "runs",
    "sources",
    "triage",
  ]);
  expect(await schemasIn(env.MUSTER_TRACKER_PROJECTION_DATABASE_URL)).toEqual(["tracker_projection"]);
});

test("with a database for each service of 0.1.0, all else works without transcripts or a queue", async () => {
  const { MUSTER_DATABASE_URL, MUSTER_NATS_URL } = await ownServers();
  const variables = SERVICE_NAMES.filter((name) => !isOptionalService(name)).map(databaseVariable);
  const home = newHome({
    MUSTER_NATS_URL,
    ...Object.fromEntries(variables.map((name) => [name, MUSTER_DATABASE_URL])),
  });
  await home.up();
  const notices = expect.stringMatching(/runs +not running.*\n +merge-queue +not running, so changes land without/);
  expect(await home.cli(["status"])).toMatchObject({ code: 0, stdout: notices });
  expect((await home.cli(["doctor"])).stdout).toMatch(
    /^warn +server +.*merge-queue service, changes land without a queue/m,
  );
  await home.call("AccessService/CreateRepository", { ...SHOP, prefix: "t" });
  // A worker learns this from NATS at once, and waits for no timeout.
  await expect(home.call("MergeQueueService/GetQueue", SHOP)).rejects.toThrow("merge-queue service is not running");
  const project = await newProject({ call: home.call, home: home.path }, { repository: SHOP });
  await project.add();
  expect((await project.once()).outcome).toBe("landed");
  expect((await project.cli(["runs", "t-1"])).stdout).toMatch(/The end of its log\n.*\n {2}--- implement\n/s);
  const backup = await home.cli(["backup", join(home.folder, "backup")]);
  expect(backup).toMatchObject({ code: 0, stderr: expect.stringContaining("nothing of merge-queue") });
  expect(existsSync(join(home.path, "postgres"))).toBe(false);
});

test.each([
  ["MUSTER_DATABASE_URL", /PostgreSQL cannot be reached.*MUSTER_DATABASE_URL/],
  ["MUSTER_NATS_URL", /NATS cannot be reached.*MUSTER_NATS_URL/],
])("a wrong password in %s is one sentence that does not hold it", async (variable, words) => {
  const env = await ownServers();
  const home = newHome({ ...env, [variable]: Object.assign(new URL(env[variable]), { password: "hunter2" }).href });
  const result = await home.cli(["up", "--detach"]);
  expectOneSentence(result, 3, words);
  expect(result.stderr).not.toContain("hunter2");
  expect(home.hasLocalFile()).toBe(false);
  expect(home.running()).toEqual([]);
});

test("each service runs as a process of its own, with probes, JSON logs and a drain on SIGTERM", async () => {
  const home = newHome(await ownServers());
  const services = await Promise.all(
    SERVICE_NAMES.map(async (name) => {
      const { child, output, ended } = await home.spawn(["serve", name, "--json"]);
      onTestFinished(() => void child.kill("SIGKILL"));
      await expect.poll(() => output.stdout || output.stderr, { timeout: 100_000 }).toContain("http_url");
      await expect.poll(() => output.stdout).toContain("\n");
      const probe = async (path: string) => (await fetch(`${JSON.parse(output.stdout).http_url}${path}`)).status;
      return { child, ended, probe };
    }),
  );
  const capture = services[SERVICE_NAMES.indexOf("capture")];
  const all = (status: number) => SERVICE_NAMES.map(() => status);
  const everyProbe = (path: string) => Promise.all(services.map(({ probe }) => probe(path)));
  await expect.poll(() => everyProbe("/readyz")).toEqual(all(200));

  await home.call("AccessService/CreateRepository", SHOP);
  expect((await home.cli(["capture", "The cart forgets its items", "--repo", "acme/shop"])).code).toBe(0);
  expect((await home.call("TrackerService/ListIssues", SHOP)).issues).toHaveLength(1);

  await servers.stopNats();
  await expect.poll(() => everyProbe("/readyz")).toEqual(all(503));
  expect(await everyProbe("/healthz")).toEqual(all(200));
  await servers.restartNats();
  await expect.poll(() => everyProbe("/readyz")).toEqual(all(200));

  capture.child.kill("SIGTERM");
  await capture.ended;
  expect(await home.cli(["status"])).toMatchObject({ code: 1, stdout: expect.stringMatching(/capture +not ready/) });

  for (const { child, ended } of services.toReversed()) {
    child.kill("SIGTERM");
    const { code, stderr } = await ended;
    const lines = stderr.trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).msg)).toEqual(expect.arrayContaining(["ready", "draining"]));
    expect(code).toBe(0);
  }
  expect(home.hasLocalFile()).toBe(false);
});

test("the feed, rebuild and status work while an optional service is absent, and a cursor carries on once it is there", async () => {
  const { MUSTER_DATABASE_URL: databaseUrl, MUSTER_NATS_URL: natsUrl } = await ownServers();
  const logger = createLogger("error");
  const settings = loadSettings(FREE_PORTS);
  const options = {
    settings,
    config: operatorConfig.parse({}),
    env: {},
    peers: SERVICE_NAMES,
    databaseUrl,
    natsUrl,
    logger,
  };
  const teardown = new Teardown();
  onTestFinished(() => teardown.run());
  const start = async (name: ServiceName) => {
    const service = await startService<unknown>(await SERVICES[name](), options);
    teardown.add(service.stop);
    return service.handle as GatewayHandle;
  };
  const required = SERVICE_NAMES.filter((name) => !isOptionalService(name));
  for (const name of required.filter((it) => it !== "gateway")) await start(name);
  const gateway = await start("gateway");
  const address = { http_url: gateway.httpUrl, token: await gateway.ensureAdminToken() };
  const call = (method: string, request = {}) => callGateway(address, method, request);
  const rebuilt = async () => (await call("AdminService/Rebuild")).services.map(({ name }) => name);

  await call("AccessService/CreateRepository", SHOP);
  await call("TrackerService/CreateIssue", { ...SHOP, fields: { title: "Queued" } });
  const { lease } = await call("FleetService/StartRun", SHOP);
  const { events, cursor } = await call("EventService/ListEvents", SHOP);
  expect(events.map(({ type }) => type)).toContain("RunStarted");
  await expect(call("EventService/ListEvents", { services: ["merge-queue"] })).rejects.toThrow("is not running");
  expect(await rebuilt()).toEqual(required);
  expect((await call("AdminService/GetStatus")).services).toMatchObject(
    required.map((name) => ({ name, ready: true, problems: [] })),
  );

  await start("merge-queue");
  await call("MergeQueueService/JoinQueue", { ...SHOP, lease: lease.id, branch: "main" });
  const later = await call("EventService/ListEvents", { ...SHOP, cursor });
  expect(later.events).toMatchObject([{ type: "ChangeQueued" }]);
  expect(await rebuilt()).toContain("merge-queue");
});

test("a call that NATS does not permit, as with the accounts of 0.1.0, finds its service absent and does not time out", async () => {
  const { nats_url, nats_user: username, nats_password: password } = servers.subscriber;
  const url = Object.assign(new URL(nats_url), { username, password }).href;
  const bus = await Bus.connect("gateway", url, createLogger("silent"));
  onTestFinished(() => bus.close());
  const log = bus.client("merge-queue", LogServiceDefinition);
  for (const _ of ["first", "again"]) {
    const error = await log.listStreams({}, { context: systemContext() }).catch((it) => it);
    expect([isAbsent(error), isForbidden(error)]).toEqual([true, true]);
    expect(error.message).toContain("NATS lets its caller reach");
  }
});
