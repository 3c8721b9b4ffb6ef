import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { stringify } from "yaml";
import { simulate, TIMES } from "../queue/simulation.js";
import { GIT_ENV } from "../review/checkout.js";
import { callGateway } from "../support/call.js";
import { builtCli, downloadEnv } from "../support/cli.js";
import { FREE_PORTS } from "../support/stack.js";
import { atLeast, atMost, printTable, type Suite } from "./measure.js";

const run = promisify(execFile);
const REPOSITORY = { owner: "bench", name: "work" };

interface Case {
  changes: number;
  workers: number;
  agentsEach: number;
  checkSeconds: number;
  /** Every tenth change fails the check, and its agent repairs it in a second turn. */
  failing?: boolean;
  gated?: boolean;
}

const AGENT = `cat >/dev/null
  case "$MUSTER_ISSUE" in *0) if test -n "$FAILING" && test ! -e broken; then touch broken; else rm -f broken; fi; esac
  echo done > "$MUSTER_ISSUE.txt"; echo '{"text": "Done."}'`;
const REVIEWER = `if grep -q '"task":"review"'; then verdict="major=0 moderate=0 minor=0"; else verdict=accepted; fi
  printf '{"text": "VERDICT: %s"}' "$verdict"`;

/** A build that lands one change for each check would need over half an hour for the large cases. */
const MAX_SECONDS = 300;

/**
 * Lands a case's changes with one build of `muster`. The time is from the resume of waiting workers to the last close
 * within `MAX_SECONDS`.
 */
async function land(muster: string, { changes, workers, agentsEach, checkSeconds, failing, gated }: Case) {
  const folder = mkdtempSync(join(tmpdir(), "muster-bench-"));
  const [home, log] = [join(folder, "home"), join(folder, "checks")];
  const env = { ...downloadEnv(), ...GIT_ENV, ...FREE_PORTS, MUSTER_HOME: home, FAILING: failing ? "1" : "" };
  const cli = (args: string[], cwd = folder) =>
    run(process.execPath, [muster, ...args], { cwd, env, maxBuffer: 2 ** 28 });
  const git = (...args: string[]) => run("git", args, { cwd: folder, env });
  const running: ReturnType<typeof cli>[] = [];
  await cli(["up", "--detach"]);
  try {
    const local = JSON.parse(readFileSync(join(home, "local.json"), "utf8"));
    const call = (method: string, request = {}) => callGateway(local, method, { ...REPOSITORY, ...request });
    await call("AccessService/CreateRepository", { prefix: "b" });
    await call("FleetService/PauseFleet");
    for (let number = 1; number <= changes; number++)
      await call("TrackerService/CreateIssue", { fields: { title: `Change ${number}` } });
    const shell = (script: string) => ({ kind: "command", command: ["sh", "-c", script] });
    const settings = {
      repository: "bench/work",
      keys: [(await call("ReviewGateService/GetPublicKey")).key],
      runners: { default: shell(AGENT), reviewer: shell(REVIEWER) },
      gates: gated ? { standards: { runner: "reviewer" } } : {},
      worker: { land: "merge", check: ["sh", "-c", `echo >> '${log}'; sleep ${checkSeconds}; test ! -e broken`] },
    };
    await git("init", "-q", "-b", "main", "start");
    writeFileSync(join(folder, "start/muster.yaml"), stringify(settings));
    await git("-C", "start", "add", ".");
    await git("-C", "start", "commit", "-qm", "Start");
    await git("clone", "-q", "--bare", "start", "origin.git");
    for (let number = 0; number < workers; number++) {
      await git("clone", "-q", "--no-local", "origin.git", `clone-${number}`);
      const worker = cli(["worker", "--concurrency", `${agentsEach}`], join(folder, `clone-${number}`));
      running.push(worker);
      await Promise.race([worker, printed(worker.child.stderr, "Waiting for work")]);
    }

    const start = performance.now();
    await call("FleetService/ResumeFleet");
    const closed = async () =>
      (await call("TrackerService/ListIssues", { filter: { status: "closed" }, limit: 1 })).total;
    const elapsed = () => (performance.now() - start) / 1000;
    let [landed, seconds, checks] = [0, 0, 0];
    while (landed < changes && elapsed() < MAX_SECONDS) {
      await sleep(250);
      const total = await closed();
      if (total > landed) [landed, seconds, checks] = [total, elapsed(), readFileSync(log).length];
    }
    const { stdout } = await git("-C", "origin.git", "ls-tree", "--name-only", "main");
    assert.ok(stdout.match(/^b-\d+\.txt$/gm).length >= landed);
    assert.doesNotMatch(stdout, /broken/);
    return { landed, seconds, checks, perHour: (3600 * landed) / seconds };
  } finally {
    for (const { child } of running) child.kill("SIGTERM");
    await Promise.allSettled(running);
    await cli(["down"]);
    rmSync(folder, { recursive: true, force: true });
  }
}

function printed(stream: NodeJS.ReadableStream, words: string): Promise<void> {
  return new Promise((resolve) => stream.on("data", (chunk) => String(chunk).includes(words) && resolve()));
}

const SMALL: Case = { changes: 16, workers: 1, agentsEach: 8, checkSeconds: 10 };
const LARGE: Case = { changes: 64, workers: 4, agentsEach: 8, checkSeconds: 30 };

/** `LANDING_MUSTER` names the `dist/muster.cjs` of another build to measure, such as the released one. */
export const landing: Suite = {
  name: "landing",
  about: "changes landed by real workers, with agents that take no time and a check that only waits",
  async run() {
    const muster = process.env.LANDING_MUSTER ?? (await builtCli());
    const cases: [string, Case][] = [
      ["16 changes, 8 agents, a 10 s check", SMALL],
      ["The same, with a gate", { ...SMALL, gated: true }],
      ["3 changes, 1 agent, a 30 s check", { ...LARGE, changes: 3, workers: 1, agentsEach: 1 }],
      ["64 changes, 32 agents in 4 clones, a 30 s check", LARGE],
      ["The same, with one in ten failing", { ...LARGE, failing: true }],
    ];
    const results: Awaited<ReturnType<typeof land>>[] = [];
    for (const [name, one] of cases) {
      results.push(await land(muster, one));
      console.error(`${name}: ${JSON.stringify(results.at(-1))}`);
    }
    const [small, gated, single, large, failing] = results;
    const limit = (SMALL.changes / SMALL.agentsEach) * SMALL.checkSeconds;
    printTable(
      ["Case", "Landed", "Seconds", "Checks", "Landed an hour"],
      results.map(({ landed, seconds, checks, perHour }, index) => [
        cases[index][0],
        landed,
        Math.round(seconds),
        checks,
        Math.round(perHour),
      ]),
    );
    printTable(
      ["Ratio", "Measured", "Target"],
      [
        ["16 changes: checks for each", ...atMost(small.checks / small.landed, 2)],
        [`16 changes: time, against the limit of ${limit} s`, ...atMost(small.seconds / limit, 2.5)],
        ["With a gate: checks for each", ...atMost(gated.checks / gated.landed, 2)],
        ["With a gate: time, against the limit", ...atMost(gated.seconds / limit, 2.5)],
        ["32 agents: rate, against one agent", ...atLeast(large.perHour / single.perHour, 12)],
        ["One in ten failing: rate, against none failing", ...atLeast(failing.perHour / large.perHour, 0.5)],
      ],
    );
  },
};

export const landingSimulation: Suite = {
  name: "landing-simulation",
  about: `the merge queue's rules on a simulated clock, with these times in seconds: ${JSON.stringify(TIMES)}`,
  async run() {
    const faults = [{}, { failsAlone: 10 }, { failsAlone: 10, failsTogether: 100 }];
    const rows = [1, 10, 100, 1_000].map((agents) => {
      const results = faults.map((fault) => simulate({ agents, changes: Math.max(5 * agents, 1_000), ...fault }));
      return [agents, ...results.flatMap(({ perHour, checksPerChange }) => [perHour, checksPerChange])];
    });
    const head = ["None fails", "1 in 10 fails", "And 1 in 100 with another"].flatMap((name) => [
      `${name}: an hour`,
      "Checks each",
    ]);
    printTable(["Agents", ...head], rows);
  },
};
