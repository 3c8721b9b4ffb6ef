import { setTimeout as delay } from "node:timers/promises";
import { Refusal } from "../../libs/contracts/refusal.js";
import type { Repository } from "../support/stack.js";
import { type BenchStack, settle, startBenchStack, writeTracker } from "./bench-stack.js";
import { atMost, p99, printTable, type Suite, timed } from "./measure.js";
import { scaled } from "./options.js";
import { seededRandom, sentence } from "./tracker-data.js";

const TTL = "10s";
const PAUSE_MS = 10;
const PATIENT = { timeoutMs: 3600_000 };

/** Claims an issue, and returns a function that sends a heartbeat, and one that says whether the lease was lost. */
async function holdLease({ muster }: BenchStack, repository: Repository) {
  const id = (await muster.tracker.createIssue({ ...repository, fields: { title: "Held" } })).issue?.id;
  const lease = (await muster.tracker.claimWork({ ...repository, id, ttl: TTL })).lease?.id;
  let isLost = false;
  const heartbeat = () =>
    muster.tracker.renewLease({ ...repository, id, lease }, PATIENT).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.reason === "lease_lost")) throw error;
      isLost = true;
    });
  return { heartbeat, isLost: () => isLost };
}

/** Times heartbeats and creates in `b` while `work` runs in `a`. Both repositories hold a lease meanwhile. */
async function beside(stack: BenchStack, a: Repository, b: Repository, work: () => Promise<unknown>) {
  const [inA, inB] = [await holdLease(stack, a), await holdLease(stack, b)];
  const times = { heartbeat: [] as number[], create: [] as number[] };
  let isRunning = true;
  const repeat = async (pauseMs: number, step: () => Promise<unknown>) => {
    while (isRunning) await step().then(() => delay(pauseMs));
  };
  await Promise.all([
    work().finally(() => {
      isRunning = false;
    }),
    repeat(1_000, inA.heartbeat),
    repeat(PAUSE_MS, async () => {
      times.heartbeat.push(await timed(inB.heartbeat));
      times.create.push(await timed(() => stack.muster.tracker.createIssue({ ...b, fields: { title: "Beside" } })));
    }),
  ]);
  for (const held of [inA, inB]) await held.heartbeat();
  return { times, lost: [inA, inB].filter((held) => held.isLost()).length };
}

export const isolation: Suite = {
  name: "isolation",
  about: "heartbeats and creates in one repository, during a large plan or import in another",
  async run() {
    const stack = await startBenchStack();
    const { muster } = stack;
    const [a, imported, b] = ["planned", "imported", "beside"].map((name) => ({ owner: "bench", name }));
    for (const repository of [a, imported, b]) await muster.access.createRepository({ ...repository, prefix: "own" });
    const parent = (await muster.tracker.createIssue({ ...a, fields: { title: "Epic" } })).issue?.id;
    const random = seededRandom(1);
    const issues = Array.from({ length: scaled(20_000) }, () => ({ fields: { title: sentence(random, 7) }, parent }));
    const file = writeTracker(stack, scaled(100_000));

    const measure = async (where: Repository, work: () => Promise<unknown>) => {
      await settle(stack);
      return beside(stack, where, b, work);
    };
    await measure(a, () => delay(scaled(5_000, 1_000)));
    const quiet = await measure(a, () => delay(scaled(20_000, 2_000)));
    const busy = {
      plan: await measure(a, () => muster.tracker.createIssues({ ...a, issues }, PATIENT)),
      import: await measure(imported, () => stack.cli(["import", file], { env: { MUSTER_REPO: "bench/imported" } })),
    };
    await stack.stop();

    const rows = Object.entries(busy).flatMap(([during, { times }]) =>
      (["heartbeat", "create"] as const).map((call) => {
        const [own, least] = [p99(times[call]), p99(quiet.times[call])];
        return [`${call}, during the ${during}`, times[call].length, own, least, ...atMost(own / least, 10)];
      }),
    );
    printTable(["p99 ms", "Calls", "Busy", "Quiet", "Ratio", "Target"], rows);
    printTable(
      ["Leases", "Lost", "Target"],
      Object.entries(busy).map(([during, { lost }]) => [during, ...atMost(lost, 0)]),
    );
  },
};
