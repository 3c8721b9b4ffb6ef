import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { databaseVariable } from "../../deploy/local/configuration.js";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { query } from "../support/query.js";
import { useServers } from "../support/servers.js";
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
    "review_gate",
    "runs",
    "sources",
    "triage",
  ]);
  expect(await schemasIn(env.MUSTER_TRACKER_PROJECTION_DATABASE_URL)).toEqual(["tracker_projection"]);
});

test("with a database for each service but runs, as 0.1.0 needed, all else works without transcripts", async () => {
  const { MUSTER_DATABASE_URL, MUSTER_NATS_URL } = await ownServers();
  const variables = SERVICE_NAMES.filter((name) => name !== "runs").map(databaseVariable);
  const home = newHome({
    MUSTER_NATS_URL,
    ...Object.fromEntries(variables.map((name) => [name, MUSTER_DATABASE_URL])),
  });
  await home.up();
  expect(await home.cli(["status"])).toMatchObject({ code: 0, stdout: expect.stringMatching(/runs +not running/) });
  await home.call("AccessService/CreateRepository", { ...SHOP, prefix: "t" });
  const project = await newProject({ call: home.call, home: home.path }, { repository: SHOP });
  await project.add();
  expect((await project.once()).outcome).toBe("landed");
  expect((await project.cli(["runs", "t-1"])).stdout).toMatch(/The end of its log\n.*\n {2}--- implement\n/s);
  expect((await home.cli(["backup", join(home.folder, "backup")])).code).toBe(0);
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
