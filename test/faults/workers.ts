import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { stringify } from "yaml";
import type { Teardown } from "../../deploy/local/teardown.js";
import { cleanEnv } from "../support/cli.js";
import type { Caller } from "./caller.js";
import type { Repository, ReviewWorkspace } from "./client.js";
import type { Deployment, DeploymentOptions } from "./deployment.js";
import type { Commit } from "./history.js";
import { eventually } from "./patience.js";
import { Replica } from "./replica.js";

/** Only the workers work in this repository. */
export const FLEET: Repository = { owner: "acme", name: "fleet" };
const OPEN_ISSUES = 4;
const FEED_MS = 3_000;
const WORKER_DIED = "Its worker sent no heartbeat in time.";

/** It adds a file. For one issue in five, its first turn also adds the file that fails the check. */
const AGENT = `
  cat > /dev/null
  echo done > "$MUSTER_ISSUE.txt"
  rm -f broken
  case $MUSTER_ISSUE in *[05]) if mkdir "$0/$MUSTER_ISSUE" 2> /dev/null; then touch broken; fi; esac
  echo '{"text": "Done."}'`;

const IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.com"];

export type Workers = Awaited<ReturnType<typeof startWorkers>>;

/** Starts a real `muster worker` for each gateway, in a clone of its own. They land through the merge queue. */
export async function startWorkers(
  { program, folder }: DeploymentOptions,
  deployment: Deployment,
  caller: Caller,
  teardown: Teardown,
) {
  const [origin, turns, temp] = ["origin.git", "turns", "tmp"].map((name) => join(folder, name));
  const env = { ...cleanEnv(), GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", TMPDIR: temp };
  const git = (...args: string[]) => execFileSync("git", [...IDENTITY, ...args], { env, stdio: "pipe" }).toString();
  const settings = {
    repository: `${FLEET.owner}/${FLEET.name}`,
    keys: [(await caller.ask("ReviewGateService/GetPublicKey", FLEET)).key],
    runners: { default: { kind: "command", command: ["sh", "-c", AGENT, turns] } },
    gates: {},
    worker: {
      ...{ land: "merge", check: ["test", "!", "-e", "broken"], sandbox: false },
      ...{ lease: "15s", back_off: "0s", max_attempts: 100 },
    },
  };
  const first = join(folder, "first");
  for (const path of [turns, temp, first]) mkdirSync(path);
  writeFileSync(join(first, "muster.yaml"), stringify(settings));
  for (const args of [
    ["init", "-b", "main"],
    ["add", "."],
    ["commit", "-m", "Start"],
  ])
    git("-C", first, ...args);
  git("clone", "--bare", first, origin);

  const replicas = deployment.gateways().map((url, index) => {
    const [name, cwd] = [`worker-${index}`, join(folder, `clone-${index}`)];
    git("clone", "--no-local", "-c", "user.name=test", "-c", "user.email=test@example.com", origin, cwd);
    const replica = new Replica({
      name,
      command: [process.execPath, program, "worker", "--concurrency", "2"],
      cwd,
      env: { ...env, MUSTER_HOME: join(folder, name), MUSTER_URL: url, MUSTER_TOKEN: caller.token },
      logFile: join(folder, `${name}.log`),
      addressIn: (line) => (line.includes("Waiting for work") ? url : undefined),
      onCrash: (crash) => deployment.crashes.push(crash),
    });
    teardown.add(() => replica.stop());
    return replica;
  });
  await Promise.all(replicas.map((replica) => replica.started()));

  const countOpen = async (): Promise<number> => {
    const list = (filter: object) => caller.ask("TrackerService/ListIssues", { ...FLEET, filter, limit: 1 });
    const { total, table_total } = await list({ status: "closed" });
    return table_total - total;
  };
  /** A job whose workers keep dying waits for a person. Any other stuck job stays stuck, for the checker to report. */
  const retryAbandoned = async (): Promise<void> => {
    const { jobs = [] } = await caller.ask("FleetService/ListJobs", { ...FLEET, state: "stuck" });
    for (const { id, problem, run_id } of jobs) {
      if (problem !== WORKER_DIED) continue;
      await caller.ask("FleetService/RetryJob", { ...FLEET, id, request_id: `retry-${run_id}` });
    }
  };
  return {
    replicas,
    /** Keeps a few issues open until the run ends, and then waits until they are closed. */
    async feed({ operations, ending }: ReviewWorkspace): Promise<void> {
      for (let count = 0; !ending.aborted; await delay(FEED_MS)) {
        await retryAbandoned();
        for (let open = await countOpen(); open < OPEN_ISSUES; open++) {
          const request = { ...FLEET, fields: { title: `Add file ${++count}` }, request_id: `fleet${count}` };
          operations.push(await caller.send("TrackerService/CreateIssue", request));
        }
      }
      await eventually(async () => {
        await retryAbandoned();
        return (await countOpen()) === 0;
      });
    },
    /** The commits that the workers have put on the remote's main. */
    commits: (): Commit[] =>
      git("-C", origin, "log", "--min-parents=1", "--format=%H %(trailers:key=Muster-Issue,valueonly)", "main")
        .split("\n")
        .filter(Boolean)
        .map((line) => {
          const [hash = "", id] = line.split(" ");
          const passes = git("-C", origin, "ls-tree", hash, "broken") === "";
          return { hash, issue: `${settings.repository}#${id}`, passes };
        }),
  };
}
