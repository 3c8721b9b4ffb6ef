import assert from "node:assert/strict";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient, type MusterClient } from "../../libs/client/grpc-client.js";
import type { LocalFile } from "../../libs/client/local-file.js";
import type { IssueFilter } from "../../libs/contracts/index.js";
import { type CliOptions, type CliResult, runCli } from "../support/cli.js";
import { FREE_PORTS, type Repository } from "../support/stack.js";
import { timed } from "./measure.js";
import { RARE_WORD, trackerLines } from "./tracker-data.js";

/** `muster up` in a process of its own, as users run it, with durability on. */
export interface BenchStack {
  home: string;
  local: LocalFile;
  muster: MusterClient;
  /** Its issues are `b-1` and up. */
  repository: Repository;
  /** Throws unless the command succeeds. */
  cli(args: readonly string[], options?: CliOptions): Promise<CliResult>;
  /** Gives the same data on new processes and ports. */
  restart(): Promise<BenchStack>;
  stop(): Promise<void>;
}

const running = new Set<BenchStack>();

export async function startBenchStack(env: NodeJS.ProcessEnv = {}, program?: string): Promise<BenchStack> {
  const stack = await startIn(mkdtempSync(join(tmpdir(), "muster-bench-")), env, program);
  await stack.muster.access.createRepository({ ...stack.repository, prefix: "b" });
  return stack;
}

async function startIn(folder: string, env: NodeJS.ProcessEnv, program?: string): Promise<BenchStack> {
  const home = join(folder, "home");
  const cli: BenchStack["cli"] = async (args, options) => {
    const settings = { MUSTER_HOME: home, MUSTER_REPO: "bench/work", ...FREE_PORTS, ...env, ...options?.env };
    const result = await runCli(args, { cwd: folder, program, ...options, env: settings });
    if (result.code !== 0) throw new Error(`muster ${args.join(" ")} failed: ${result.stdout}${result.stderr}`);
    return result;
  };
  await cli(["up", "--detach"]);
  const local = JSON.parse(readFileSync(join(home, "local.json"), "utf8"));
  const muster = createClient({ address: local.grpc_address, token: local.token });
  const down = async () => {
    running.delete(stack);
    muster.close();
    await cli(["down"]);
  };
  const restart = () => down().then(() => startIn(folder, env, program));
  const stop = () => down().then(() => rmSync(folder, { recursive: true, force: true }));
  const stack = { home, local, muster, repository: { owner: "bench", name: "work" }, cli, restart, stop };
  running.add(stack);
  return stack;
}

export async function stopBenchStacks(): Promise<void> {
  for (const stack of running) await stack.stop();
}

const filled = new Map<number, BenchStack>();

/** A stack that holds this many issues and nothing else, and has finished its background work. Suites share it. */
export async function stackWith(size: number): Promise<BenchStack> {
  const known = filled.get(size);
  if (known) return known;
  const stack = await startBenchStack();
  const file = writeTracker(stack, size);
  const ms = await timed(() => stack.cli(["import", file]));
  console.error(`Imported ${size.toLocaleString("en")} issues in ${(ms / 1000).toFixed(1)} s.`);
  await checkTotals(stack, size);
  await settle(stack);
  filled.set(size, stack);
  return stack;
}

/** Gives the path of a beads file with this many made-up issues. */
export function writeTracker({ home }: BenchStack, size: number): string {
  const file = join(home, "..", "issues.jsonl");
  const descriptor = openSync(file, "w");
  for (const line of trackerLines(size)) writeSync(descriptor, `${line}\n`);
  closeSync(descriptor);
  return file;
}

/** Kept counts and counted ones have to be exact at any size, or the timings would mean nothing. */
async function checkTotals({ muster, repository }: BenchStack, size: number): Promise<void> {
  const records = Array.from(trackerLines(size), (line) => ({ ...JSON.parse(line), title: "", description: "" }));
  const checks: [Partial<IssueFilter>, (record: (typeof records)[number]) => unknown][] = [
    [{}, () => true],
    [{ status: "closed" }, ({ status }) => status === "closed"],
    [{ status: "open", type: "bug" }, ({ status, issue_type }) => status === "open" && issue_type === "bug"],
    [{ priority: "2" }, ({ priority }) => priority === 2],
    [{ label: "area-1" }, ({ labels }) => labels?.includes("area-1")],
    [{ q: "B-1" }, ({ id }) => id.includes("b-1")],
  ];
  for (const [filter, matches] of checks) {
    const { total, table_total } = await muster.tracker.listIssues({ ...repository, filter });
    assert.deepEqual(
      { filter, total, table_total },
      { filter, total: records.filter(matches).length, table_total: records.length },
    );
  }
}

/** Waits until the last event is on NATS and in the duplicate index. */
export async function settle({ muster, repository }: BenchStack): Promise<void> {
  const title = `last${RARE_WORD}${Date.now()}`;
  const { issue } = await muster.tracker.createIssue({ ...repository, fields: { title } });
  for (;;) {
    const { similar } = await muster.capture.findSimilar({ ...repository, text: title });
    const { services } = await muster.admin.getStatus({});
    if (similar.some(({ id }) => id === issue?.id) && services.every(({ outbox_lag }) => outbox_lag === 0)) return;
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}
