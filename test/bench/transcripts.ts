import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createJsonClient } from "../../libs/client/json-client.js";
import { Transcript } from "../../services/worker/model/transcript.js";
import { Uploader } from "../../services/worker/runs/uploader.js";
import { type BenchStack, startBenchStack } from "./bench-stack.js";
import { atMost, median, printTable, type Suite, timed } from "./measure.js";

const RUNS = Number(process.env.BENCH_RUNS ?? 100);
const LINES_A_SECOND = 20;
const ROUNDS = 3;
const ROUND_MS = 4_000;
const STALLED_VIEWERS = 20;

export const transcripts: Suite = {
  name: "transcripts",
  about: `${RUNS} runs that each print ${LINES_A_SECOND} lines a second, through the worker's own uploader`,
  async run() {
    const stack = await startBenchStack();
    const runs = [];
    for (let index = 0; index < RUNS; index++) runs.push(await startRun(stack));
    const [watched] = runs;
    const following = follow(stack, watched.id);

    const [quiet, busy] = [[], []];
    // The first round warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      const alone = await timeWrites(stack);
      const printing = new AbortController();
      const printers = runs.map((run, index) => run.print((index * 1000) / RUNS, printing.signal));
      await sleep(1_000);
      const beside = await timeWrites(stack);
      printing.abort();
      await Promise.all(printers);
      await sleep(1_000);
      if (round === 0) continue;
      quiet.push(...alone);
      busy.push(...beside);
    }
    await watched.end();
    const delays = await following;
    assert.equal(delays.length, watched.printed());
    const slowest = Math.max(...delays);
    printTable(
      ["Median ms", "No output", "All printing", "Ratio", "Target"],
      [["create", median(quiet), median(busy), ...atMost(median(busy) / median(quiet), 1.5)]],
    );
    printTable(
      ["ms", "Lines", "Median", "Slowest", "In seconds", "Target"],
      [["From a line to its follower", delays.length, median(delays), slowest, ...atMost(slowest / 1000, 1)]],
    );
    await measureStalledViewers(stack);
    for (const run of runs.slice(1)) await run.end();
    await stack.stop();
  },
};

async function startRun({ muster, repository, local }: BenchStack) {
  await muster.tracker.createIssue({ ...repository, fields: { title: "Print" } });
  const { run, lease } = await muster.fleet.startRun({ ...repository, ttl: "1h" });
  const underLease = { ...repository, lease: lease.id };
  const client = createJsonClient({ url: local.http_url, token: local.token });
  const progress = () => ({ activity: transcript.activity });
  const uploader = new Uploader({ client, underLease, progress, warn: assert.fail });
  const transcript = new Transcript({ mask: String, secrets: [] }, (entry) => uploader.add(entry));
  let printed = 0;
  return {
    ...{ id: run.id, underLease, transcript, uploader },
    printed: () => printed,
    async print(afterMs: number, signal: AbortSignal) {
      await sleep(afterMs);
      for (let due = performance.now(); !signal.aborted; printed++) {
        transcript.addOutput("", `${Date.now()} ${"a line of a build's output ".repeat(3)}\n`);
        due += 1000 / LINES_A_SECOND;
        await sleep(Math.max(0, due - performance.now()));
      }
    },
    async end() {
      await uploader.close(30_000);
      await muster.fleet.finishRun({ ...underLease, outcome: "needs_person" });
    },
  };
}

/** Gives the milliseconds that each line took to arrive. */
async function follow({ muster, repository }: BenchStack, run_id: string): Promise<number[]> {
  const delays: number[] = [];
  for (let after = 0, ended = false; !ended; ) {
    const page = await muster.runs.readTranscript({ ...repository, run_id, after, wait: "25s" });
    const lines = page.entries.flatMap(({ text }) => text.trim().split("\n"));
    delays.push(...lines.map((line) => Date.now() - Number.parseInt(line, 10)));
    ({ position: after, ended } = page);
  }
  return delays;
}

async function timeWrites({ muster, repository }: BenchStack): Promise<number[]> {
  const times: number[] = [];
  for (const end = performance.now() + ROUND_MS; performance.now() < end; )
    times.push(await timed(() => muster.tracker.createIssue({ ...repository, fields: { title: "A write" } })));
  return times;
}

/** Viewers ask for a run's transcript and never read the answer, while the run prints as fast as it is sent. */
async function measureStalledViewers(stack: BenchStack): Promise<void> {
  const { local, muster, repository } = stack;
  const run = await startRun(stack);
  const flood = async (megabytes: number): Promise<number> => {
    const heartbeats: number[] = [];
    for (let sent = 0; sent < megabytes; sent++) {
      run.transcript.addOutput("", "noise\n".repeat(2 ** 20 / 6));
      const flushed = run.uploader.flush(60_000);
      heartbeats.push(await timed(() => muster.fleet.reportRun(run.underLease)));
      await flushed;
    }
    return median(heartbeats);
  };
  const memory = () => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${local.pid}/status`, "utf8"))?.[1]) / 1024;
  const before = ["None", await flood(RUNS), memory()];

  const { hostname, port } = new URL(local.http_url);
  const body = JSON.stringify({ ...repository, run_id: run.id, wait: "10m" });
  const headers = `Host: ${hostname}\r\nAuthorization: Bearer ${local.token}\r\nContent-Type: application/json`;
  const request = `POST /muster.v1.RunsService/ReadTranscript HTTP/1.1\r\n${headers}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  const viewers = Array.from({ length: STALLED_VIEWERS }, () => connect(Number(port), hostname).pause());
  for (const viewer of viewers) viewer.on("error", () => {}).write(request);
  const after = [STALLED_VIEWERS, await flood(RUNS), memory()];
  for (const viewer of viewers) viewer.destroy();
  await run.end();
  printTable(
    ["Viewers that never read", `Median heartbeat ms, during ${RUNS} MiB of output`, "Server MiB"],
    [before, after],
  );
}
