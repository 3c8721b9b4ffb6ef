import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRunning } from "../../deploy/local/home/processes.js";
import { newAuthority } from "../deploy/certificates.js";
import { cleanEnv } from "../support/cli.js";
import { expectOneSentence, newHome, SHOP } from "./homes.js";

const modeOf = (path: string) => statSync(path).mode & 0o777;

test("a stack goes up, reports on itself, goes down, and comes back with its data and credentials", async () => {
  const home = newHome({}, `it's a "long" $name with spaces ${"and more ".repeat(15)}`.trim());
  const started = await home.up();
  const first = home.local();
  expect(started.stdout).toContain(first.http_url);
  expect([home.folder, home.path, join(home.path, "local.json")].map(modeOf)).toEqual([0o700, 0o700, 0o600]);
  await home.call("AccessService/CreateRepository", SHOP);
  const { issue } = await home.call("TrackerService/CreateIssue", { ...SHOP, fields: { title: "Kept" } });

  const status = JSON.parse((await home.cli(["status", "--json"])).stdout);
  expect(status.services.map(({ name, ready }) => [name, ready]).sort()).toEqual([
    ["capture", true],
    ["gateway", true],
    ["merge-queue", true],
    ["review-gate", true],
    ["runs", true],
    ["sources", true],
    ["tracker-projection", true],
    ["triage", true],
  ]);
  expect(await home.cli(["status"])).toMatchObject({ code: 0, stdout: expect.stringMatching(/capture +ready/) });
  expect((await home.cli(["rebuild"])).stdout).toMatch(/Rebuilt tracker-projection from \d+ events? in 1 stream\./);

  const again = await home.cli(["up", "--detach", "--json"]);
  expect(JSON.parse(again.stdout)).toMatchObject({ already_running: true, pid: first.pid });
  expect((await home.up()).stdout).toContain("already running");
  expectOneSentence(await home.cli(["up"]), 1, new RegExp(`is in use.*pid ${first.pid}.*muster down`));
  expect(home.local()).toEqual(first);

  const processes = home.running();
  expect(processes.map(({ kind }) => kind).sort()).toEqual(["muster", "nats", "postgres"]);
  const commandLines = execFileSync("ps", ["-ww", "-o", "args=", "-p", processes.map(({ pid }) => pid).join(",")]);
  expect(JSON.parse((await home.cli(["down", "--json"])).stdout)).toMatchObject({ running: false, stopped: true });
  expect(processes.filter(isRunning)).toEqual([]);
  expect(home.hasLocalFile()).toBe(false);
  expectOneSentence(await home.cli(["status"]), 3, /not running.*muster up/);
  expect(await home.cli(["down"])).toMatchObject({ code: 0, stdout: expect.stringContaining("not running") });

  const logs = readdirSync(join(home.path, "logs")).map((name) => readFileSync(join(home.path, "logs", name)));
  const visible = [started.stdout, started.stderr, again.stdout, commandLines, ...logs].join("\n");
  const secrets: string[] = Object.values(JSON.parse(readFileSync(join(home.path, "secrets.json"), "utf8")));
  expect(secrets).toEqual(expect.arrayContaining([first.token, first.nats_password]));
  expect(secrets.filter((secret) => visible.includes(secret))).toEqual([]);
  const log = readFileSync(join(home.path, "logs/muster.log"), "utf8").trim().split("\n");
  expect(log.map((line) => JSON.parse(line).msg)).toContain("ready");

  await home.up();
  expect(home.local()).toMatchObject({ token: first.token, nats_password: first.nats_password });
  expect((await home.call("TrackerService/GetIssue", { ...SHOP, id: issue.id })).issue.title).toBe("Kept");
});

test.each(["SIGINT", "SIGTERM"] as const)("in the foreground it drains on %s", async (signal) => {
  const home = newHome();
  const { child, output, ended } = await home.spawn(["up", "--json"]);
  await expect.poll(() => output.stdout, { timeout: 100_000 }).toContain("\n");
  const processes = home.running();
  await home.call("AccessService/CreateRepository", SHOP);
  const waiting = home.call("TrackerService/ClaimWork", { ...SHOP, wait: "60s" }).catch((error) => error);
  await home.call("TrackerService/ListIssues", SHOP);

  child.kill(signal);

  const { code, stdout } = await ended;
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ running: true, pid: child.pid });
  // It got an answer or a refusal, and not a broken connection.
  expect(await waiting).not.toBeInstanceOf(TypeError);
  expect(processes.filter(isRunning)).toEqual([]);
  expect(home.hasLocalFile()).toBe(false);
});

test("a stack that is stopped while it starts leaves nothing running, and starts the next time", async () => {
  const home = newHome();
  const { child, ended } = await home.spawn(["up"]);
  await expect.poll(() => home.running().map(({ kind }) => kind), { interval: 5 }).toContain("nats");
  child.kill("SIGTERM");
  await ended;
  expect(home.running()).toEqual([]);
  await home.up();
});

test("the printed next steps work when pasted into a shell", async () => {
  const home = newHome({}, "my home");
  const steps = (await home.up()).stdout.split(/^Next.*\n/m)[1].split("\n\n")[0];
  const project = join(home.folder, "shop");
  mkdirSync(project);
  const env = { ...cleanEnv(), HOME: home.folder, XDG_CONFIG_HOME: undefined, CLAUDE_CONFIG_DIR: undefined };

  execFileSync("sh", ["-ec", steps], { cwd: project, env, stdio: "pipe" });

  expect((await home.call("TrackerService/ListIssues", SHOP)).issues).toHaveLength(1);
});

test("of several detached starts at once, one starts the stack and all succeed", async () => {
  const home = newHome();
  const results = await Promise.all([1, 2, 3].map(() => home.cli(["up", "--detach", "--json"])));
  const answers = results.map(({ stdout }) => JSON.parse(stdout));
  expect(answers.map(({ pid }) => pid)).toEqual(Array(3).fill(home.local().pid));
  expect(answers.filter(({ already_running }) => !already_running)).toHaveLength(1);
  expect(home.running()).toHaveLength(3);
});

test("a detached start finds a certificate by its path from the caller's folder", async () => {
  const home = newHome({ MUSTER_TLS_CERT_FILE: "tls.crt", MUSTER_TLS_KEY_FILE: "tls.key" });
  const pair = await (await newAuthority(home.folder)).issue();
  for (const [name, pem] of Object.entries(pair)) writeFileSync(join(home.folder, name), pem);

  await home.up();

  expect(home.local().http_url).toMatch(/^https:/);
});

test("a home that has lost its secrets gets new ones, and keeps its data", async () => {
  const home = newHome();
  await home.up();
  const { token } = home.local();
  await home.call("AccessService/CreateRepository", SHOP);
  await home.cli(["down"]);
  rmSync(join(home.path, "secrets.json"));

  await home.up();

  expect(home.local().token).not.toBe(token);
  expect((await home.call("AccessService/GetRepository", SHOP)).repository.full_name).toBe("acme/shop");
});
