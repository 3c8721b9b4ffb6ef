// Plays the agent, the reviewer, `setup`, `check` and git's hooks, by plan.json in the given folder. It writes down each
// call, and waits for as long as the folder has a file `hold-<its part>`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const [folder, part] = process.argv.slice(2);
const { env } = process;
const log = join(folder, "calls.jsonl");
const plan = JSON.parse(readFileSync(join(folder, "plan.json"), "utf8"));
const turn = part ? { task: part } : JSON.parse(readFileSync(0, "utf8"));
const issue = env.MUSTER_ISSUE ?? "";
const earlier = readFileSync(log, "utf8")
  .split("\n")
  .filter((line) => line.startsWith(JSON.stringify({ task: turn.task, issue }).slice(0, -1))).length;
const steps = plan[issue && plan[issue] ? issue : turn.task] ?? [{}];
const step = steps[Math.min(earlier, steps.length - 1)];

// One child stays in the process group, and one leaves it, as an agent's shell does.
const groups = process.platform === "linux" ? [false, true] : [false];
const children = step.spawns ? groups.map((detached) => spawn("sleep", ["600"], { detached, stdio: "ignore" })) : [];
for (const child of children) child.unref();
const pids = [process.pid, ...children.map(({ pid }) => pid)];
const session = turn.session || `${turn.task}-${process.pid}`;
const seen = {
  cwd: process.cwd(),
  files: readdirSync("."),
  home: env.MUSTER_HOME && existsSync(env.MUSTER_HOME) && readdirSync(env.MUSTER_HOME),
};
if (turn.task === "implement" || step.write || step.sh) edit();
appendFileSync(log, `${JSON.stringify({ task: turn.task, issue, ...turn, ...seen, gave: session, pids, env })}\n`);

while (step.hangs || existsSync(join(folder, `hold-${turn.task}`))) {
  if (step.chatters) console.error("still here");
  await sleep(25);
}
for (let megabytes = 0; megabytes < (step.megabytes ?? 0); megabytes++) {
  const stream = process[step.stream ?? "stdout"];
  if (!stream.write(Buffer.alloc(2 ** 20, "noise\n"))) await once(stream, "drain");
}
if (step.says) console.error(step.says.replace(/\$(\w+)/g, (_, name) => env[name]));
if (step.exits || (turn.session && step.forgets)) process.exit(step.exits ?? 1);
if (turn.task === "check" && existsSync("broken")) {
  console.log("the file named broken is there");
  process.exit(1);
}
for (const [name, input] of Object.entries(step.calls ?? {})) await callTool(name, input);

const usual = {
  implement: "Done.",
  judge: "VERDICT: accepted",
  review: "VERDICT: major=0 moderate=0 minor=0",
};
if (!part)
  console.log(JSON.stringify({ text: step.text ?? usual[turn.task], session, model: "scripted", usage: step.usage }));

function edit() {
  const own = `${issue.replace(/\W/g, "-") || "thread"}.txt`;
  for (const [name, content] of Object.entries(
    step.write ?? ("sh" in step ? {} : { [own]: `turn ${earlier + 1}\n` }),
  )) {
    mkdirSync(dirname(name), { recursive: true });
    writeFileSync(name, content);
  }
  for (const args of step.git ?? []) execFileSync("git", args);
  if (step.sh) execFileSync("sh", ["-ec", step.sh], { stdio: ["ignore", "ignore", "inherit"] });
}

async function callTool(name, input) {
  const response = await fetch(env.MUSTER_MCP_URL, {
    method: "POST",
    headers: {
      authorization: `Bearer ${env.MUSTER_TOKEN}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } }),
  });
  const answer = await response.text();
  if (!answer.includes('"structuredContent"') || answer.includes('"isError":true')) throw new Error(answer);
}
