// `npm run demo`: the whole loop in a scratch repository, on a stack of its own. `--keep` leaves both up for a look.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { cleanEnv, PROJECT_ROOT } from "../support/cli.js";

/** The check passes before any work. If it did not, the branch would be blamed for a failure, and not the change. */
const DISCOUNT = "export const discounted = (cents, percent) => cents;\n";
const CHECK = `import { ok } from "node:assert/strict";
import { discounted } from "./discount.mjs";

ok(Number.isInteger(discounted(999, 10)), "A price is whole cents");
`;

const settings = (key: string, sandbox: boolean): string => `repository: demo/shop
keys: ["${key}"]
runners:
  default: { kind: command, command: [node, agent.mjs] }
  cheap: { kind: command, command: [node, agent.mjs, cheap] }
gates:
  standards:
    rules: ["No input may give a negative price"]
    acceptance: true
worker:
  routes:
    - { filter: { label: wording }, runner: cheap }
  check: [node, check.mjs]
  land: merge
  sandbox: ${sandbox}
`;

const { keep } = parseArgs({ options: { keep: { type: "boolean" } } }).values;
const folder = realpathSync(mkdtempSync(join(tmpdir(), "muster-demo-")));
const [home, cwd, cli] = [join(folder, "home"), join(folder, "shop"), join(PROJECT_ROOT, "dist/muster.js")];
const env = {
  ...cleanEnv(),
  ...{ MUSTER_HOME: home, MUSTER_GRPC_PORT: "0", MUSTER_HTTP_PORT: "0", MUSTER_NATS_PORT: "0" },
  ...{ GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_PAGER: "cat" },
  ...{ GIT_AUTHOR_NAME: "demo", GIT_AUTHOR_EMAIL: "demo@example.com" },
  ...{ GIT_COMMITTER_NAME: "demo", GIT_COMMITTER_EMAIL: "demo@example.com" },
};

async function run([program = "", ...args]: string[], isShown = false): Promise<string> {
  const [file, ...first] = program === "muster" ? [process.execPath, cli] : [program];
  const child = spawn(file, [...first, ...args], {
    cwd,
    env,
    stdio: ["ignore", isShown ? "inherit" : "pipe", "inherit"],
  });
  const [output, [code]] = await Promise.all([child.stdout ? text(child.stdout) : "", once(child, "close")]);
  if (code !== 0) throw new Error(`${program} ${args[0]} failed.`);
  return output.trim();
}

async function show(remark: string, ...commands: string[][]): Promise<void> {
  console.log(`\n# ${remark}`);
  for (const command of commands) {
    console.log(`$ ${command.map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ")}`);
    await run(command, true);
  }
}

async function setUp(): Promise<void> {
  await run(["muster", "up", "--detach"]);
  await run(["git", "init", "--quiet", "--initial-branch=main"]);
  await run(["muster", "init", "demo/shop", "--prefix", "shop"]);
  await run(["muster", "config", "set", "close_epics", "true"]);
  const key = await run(["muster", "gate", "key"]);
  writeFileSync(join(cwd, "muster.yaml"), settings(key, true));
  writeFileSync(join(cwd, "check.mjs"), CHECK);
  writeFileSync(join(cwd, "discount.mjs"), DISCOUNT);
  copyFileSync(join(PROJECT_ROOT, "test/demo/agent.mjs"), join(cwd, "agent.mjs"));
  await run(["git", "add", "--all"]);
  await run(["git", "commit", "--quiet", "--message", "Start the shop"]);
  // There is no work yet, so this only shows whether a worker can have its sandbox. If not, the worker says why.
  await run(["muster", "worker", "--once"]).catch(() => {
    console.log("The demo goes on without a sandbox.");
    writeFileSync(join(cwd, "muster.yaml"), settings(key, false));
    return run(["git", "commit", "--quiet", "--all", "--amend", "--no-edit"]);
  });
}

async function tell(): Promise<void> {
  const worker = ["muster", "worker", "--once"];
  await show(
    "One sentence asks for a plan. The agent's first has a fault, which goes back to it.",
    ["muster", "capture", "Customers want percentage discounts.", "--deliver", "plan"],
    worker,
  );
  await show(
    "No issue of the plan exists until a person approves it. The second waits for the first.",
    ["muster", "proposal", "shop-1"],
    ["muster", "approve", "shop-1"],
  );
  await show(
    "A worker takes the first. The check fails, then the reviewer finds a criterion not met, and each goes back to the agent.",
    worker,
  );
  await show("That has made the second ready, and its label routes it to the cheaper agent.", worker);
  await show(
    "Each is one commit, with a signed verdict.",
    ["git", "log", "--oneline", "muster/landed"],
    ["muster", "gate", "verify", "main..muster/landed"],
  );
  await show("The epic has closed with its last child, and the whole story is on record.", ["muster", "why", "shop-1"]);
}

async function leaveBacklog(): Promise<void> {
  await run(["muster", "plan", join(PROJECT_ROOT, "test/demo/backlog.yaml")]);
  for (const id of ["shop-5", "shop-9"]) await run(["muster", "claim", id, "--ttl", "0"]);
}

/** Leaves a change that waits for approval, and a worker whose agent goes on until it is steered. Returns the worker's pid. */
async function leaveAgents(): Promise<number | undefined> {
  appendFileSync(join(cwd, "muster.yaml"), "  approve: true\n  filter: { label: agent }\n");
  const create = (title: string, criteria: string): Promise<string> =>
    run(["muster", "create", title, "--label", "agent", "--acceptance", criteria]);
  await create("Accept coupon codes", "- A code works in any letter case\n- An unknown code is refused");
  await show("With `approve: true`, the next change waits for you.", ["muster", "worker", "--once"]);
  await create("Ship large orders for free", "- An order over the threshold has no shipping fee");
  const log = openSync(join(folder, "worker.log"), "a");
  const worker = spawn(process.execPath, [cli, "worker", "--concurrency", "2"], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", log, log],
  });
  worker.unref();
  console.log("\n# A worker is starting on one more issue. Its agent keeps working until you steer or stop it.");
  return worker.pid;
}

let workerPid: number | undefined;
console.log(
  "The agent and the reviewer in this demo are scripted: no model runs, its costs are made up, and it needs no account or key.",
);
console.log(`Everything else is real. Starting Muster in ${folder} …`);
mkdirSync(cwd);
// Ctrl-C ends the command that is running, and the demo then cleans up.
process.on("SIGINT", () => {});
try {
  await setUp();
  await tell();
  if (keep) {
    await leaveBacklog();
    workerPid = await leaveAgents();
  }
  console.log("\nFor a real agent, put `default: { kind: claude }` under runners in muster.yaml: see docs/worker.md.");
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  if (keep) {
    console.log(
      `\nMuster is still running. To look around, and then to stop it:\n  cd ${cwd}\n  export MUSTER_HOME=${home}`,
    );
    console.log(`  node ${cli} board\n  node ${cli} inbox\n  node ${cli} runs`);
    console.log(`  ${workerPid ? `kill ${workerPid}; ` : ""}node ${cli} down`);
  } else {
    await run(["muster", "down"]);
    rmSync(folder, { recursive: true, force: true });
  }
}
