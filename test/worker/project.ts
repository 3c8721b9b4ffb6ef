import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { startStampOf } from "../../deploy/local/home/processes.js";
import { newGitFolder } from "../review/checkout.js";
import type { Json } from "../support/call.js";
import { runCli, spawnCli } from "../support/cli.js";
import type { Repository, Stack } from "../support/stack.js";

export const PASS = { text: "VERDICT: major=0 moderate=0 minor=0" };
export const MAJOR = { text: "MAJOR t-1.txt:1 It is wrong.\nVERDICT: major=1 moderate=0 minor=0" };
export const MODERATE = { text: "MODERATE t-1.txt:1 It misses a case.\nVERDICT: major=0 moderate=1 minor=0" };
/** For what takes several runs on a loaded machine. */
export const SLOW = { timeout: 100_000 };

type Server = Pick<Stack, "call" | "home">;

export interface ProjectOptions {
  worker?: Json;
  gates?: Json;
  /** Takes the place of the script as the runner `default`. */
  runner?: Json;
  /** Which of `setup` and `check` there are. */
  commands?: string[];
  /** An address, or false for none. A bare repository beside the checkout, if left out. */
  remote?: string | false;
  plan?: Json;
  repository?: Repository;
  env?: NodeJS.ProcessEnv;
}

/** A checkout whose agent, reviewer, `setup` and `check` are `scripted-agent.mjs`. */
export async function newProject(server: Server & Partial<Stack>, options: ProjectOptions = {}) {
  const { gates = {}, commands = [], remote, plan = {} } = options;
  const repository = options.repository ?? (await server.newRepository());
  const call = (method: string, request = {}): Promise<Json> => server.call(method, { ...repository, ...request });
  const checkout = await newGitFolder({ MUSTER_HOME: server.home, ...options.env });
  const { folder, root, git } = checkout;
  // For what a killed worker leaves there.
  checkout.env.TMPDIR = join(folder, "tmp");
  mkdirSync(checkout.env.TMPDIR);
  const command = [process.execPath, join(import.meta.dirname, "scripted-agent.mjs"), folder];
  const script = (next: Json) => writeFileSync(join(folder, "plan.json"), JSON.stringify(next));
  script(plan);
  writeFileSync(join(folder, "calls.jsonl"), "");

  const settings = {
    repository: `${repository.owner}/${repository.name}`,
    keys: [(await call("ReviewGateService/GetPublicKey")).key],
    runners: { default: options.runner ?? { kind: "command", command }, scripted: { kind: "command", command } },
    gates,
    worker: {
      land: "merge",
      back_off: "0s",
      lease: "10m",
      sandbox: false,
      ...Object.fromEntries(commands.map((name) => [name, [...command, name]])),
      ...options.worker,
    },
  };
  await checkout.stage({ "muster.yaml": stringify(settings), "shared.txt": "one\n" });
  const start = await checkout.commit("Start");
  const origin = join(folder, "origin.git");
  if (remote === undefined) await git("init", "-q", "--bare", "-b", "main", origin);
  if (remote !== false) {
    await git("remote", "add", "origin", remote ?? origin);
    await git("push", "-q", "origin", "main");
  }

  const calls = (task?: string): Json[] =>
    readFileSync(join(folder, "calls.jsonl"), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((made) => !task || made.task === task);
  const letGo = (part: string) => rmSync(join(folder, `hold-${part}`), { force: true });
  const cli = (args: string[], env = {}) => runCli(args, { cwd: root, env: { ...checkout.env, ...env } });
  const startWorker = async (args: string[] = [], env = {}, cwd = root) => {
    const worker = await spawnCli(["worker", ...args], { cwd, env: { ...checkout.env, ...env } });
    onTestFinished(async () => {
      worker.child.kill("SIGKILL");
      await worker.ended;
    });
    return worker;
  };
  /** Oldest first. */
  const runs = async (job_id = ""): Promise<Json[]> => (await call("FleetService/ListRuns", { job_id })).runs.reverse();

  return {
    ...checkout,
    ...{ repository, settings, start, origin, call, calls, script, cli, startWorker, runs, letGo },
    hold: (part: string) => writeFileSync(join(folder, `hold-${part}`), ""),
    reached: (part: string, times = 1) => expect.poll(() => calls(part).length, SLOW).toBeGreaterThanOrEqual(times),
    /** Has the remote call the script, as `pre-receive` or `post-receive`. */
    hook: (name: string) =>
      writeFileSync(
        join(origin, "hooks", name),
        `#!/bin/sh\nexec ${[...command, name].map((word) => `'${word}'`).join(" ")}\n`,
        { mode: 0o755 },
      ),
    /** Changes the worker's settings, without a commit. */
    configure: (worker: Json) =>
      writeFileSync(join(root, "muster.yaml"), stringify({ ...settings, worker: { ...settings.worker, ...worker } })),
    add: async (title = "Add a file", more = {}): Promise<string> =>
      (await call("TrackerService/CreateIssue", { fields: { title }, ...more })).issue.id,
    issue: async (id = "t-1"): Promise<Json> => (await call("TrackerService/GetIssue", { id })).issue,
    outcomes: async (job = "") => (await runs(job)).map(({ outcome }) => outcome),
    /** Gives the run, with its log, or null. */
    async once(env = {}): Promise<Json> {
      const { code, stdout, stderr } = await (await startWorker(["--once", "--json"], env)).ended;
      expect(code, stdout + stderr).toBe(0);
      const { run } = JSON.parse(stdout);
      return run && (await call("FleetService/GetRun", { id: run.id })).run;
    },
    /** The issues that the remote's main has a commit for, oldest first. */
    async landed(): Promise<string[]> {
      const format = "--format=%(trailers:key=Muster-Issue,valueonly)";
      return (await git("-C", origin, "log", "--reverse", format, "main")).split("\n").filter(Boolean);
    },
    onMain: (path: string) => git("-C", origin, "show", `main:${path}`),
    /** Lands a commit as somebody else. */
    async pushOther(files: Record<string, string>) {
      await git("pull", "-q", "--ff-only", "origin", "main");
      await checkout.stage(files);
      await checkout.commit("Somebody else's change");
      await git("push", "-q", "origin", "main");
    },
    /** The worktrees that workers have left, by git's record and on disk. */
    async worktrees(): Promise<string[]> {
      const listed = [...(await git("worktree", "list", "--porcelain")).matchAll(/^worktree (.*)/gm)].map(
        ([, path]) => path,
      );
      const used = calls("implement").map(({ cwd }) => cwd);
      return [
        ...new Set([...listed.slice(1), ...used.filter((path) => existsSync(path) && readdirSync(path).length > 0)]),
      ];
    },
    /** The variables in which any program has been given this value. */
    leaksOf: (secret: string): string[] =>
      calls().flatMap(({ env }) => Object.keys(env).filter((name) => env[name].includes(secret))),
    noStrays: () => expect.poll(() => calls().flatMap(({ pids }) => pids.filter(startStampOf))).toEqual([]),
  };
}
