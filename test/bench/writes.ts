import assert from "node:assert/strict";
import { connect } from "@nats-io/transport-node";
import type { ClaimWorkResponse } from "../../libs/contracts/index.js";
import { eventSubject } from "../../libs/server/bus/subjects.js";
import { type BenchStack, settle, startBenchStack } from "./bench-stack.js";
import { startFloor } from "./floor.js";
import { atLeast, atMost, median, medians, printTable, rate, type Suite } from "./measure.js";
import { scaled } from "./options.js";
import { seededRandom, sentence } from "./tracker-data.js";

const ROUNDS = scaled(500, 10);
const ROUNDS_PER_TURN = scaled(150, 10);
const CALLS = scaled(2_000, 32);
/** The sides take turns this often. */
const TURNS = 4;

/** Run in this order and as often, each finds work that the one before has left. */
export function operations({ muster, repository }: BenchStack) {
  const random = seededRandom(1);
  const held: ClaimWorkResponse[] = [];
  return {
    create: () =>
      muster.tracker.createIssue({
        ...repository,
        fields: { title: sentence(random, 7), description: sentence(random, 40) },
      }),
    async claim() {
      const claimed = await muster.tracker.claimWork({ ...repository, ttl: "1h" });
      assert.ok(claimed.lease);
      held.push(claimed);
    },
    heartbeat(index: number) {
      const { issue, lease } = held[index % held.length];
      return muster.tracker.renewLease({ ...repository, id: issue?.id, lease: lease?.id });
    },
    close() {
      const { issue, lease } = held.pop() ?? {};
      return muster.tracker.closeIssue({ ...repository, id: issue?.id, lease: lease?.id });
    },
  };
}

/**
 * Each call's median over its turns, of which the first only warms up. A turn starts once the services have dealt with
 * the events of the one before, since that work would slow the floor.
 */
async function inTurns<Call>(stack: BenchStack, calls: Call[], measure: (call: Call) => Promise<number>) {
  const seen = calls.map((): number[] => []);
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [index, call] of calls.entries()) {
      await settle(stack);
      seen[index].push(await measure(call));
    }
  }
  return seen.map((values) => median(values.slice(1)));
}

/** Both times count from the start of the call. */
async function delivery({ local }: BenchStack, create: () => Promise<unknown>) {
  const nats = await connect({ servers: local.nats_url, user: local.nats_user, pass: local.nats_password });
  const events = nats.subscribe(eventSubject("tracker-projection", "*", "IssueCreated"))[Symbol.asyncIterator]();
  await nats.flush();
  const times: number[][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    times.push(await Promise.all([events.next(), create()].map((one) => one.then(() => performance.now() - start))));
  }
  await nats.close();
  return [0, 1].map((column) => median(times.map((row) => row[column])));
}

export const writes: Suite = {
  name: "writes",
  about: "create, claim and close over gRPC beside the floor, and an event's way to a subscriber",
  async run() {
    const [stack, floor] = [await startBenchStack(), await startFloor()];
    try {
      const { create, claim, close } = operations(stack);
      const work = { create, claim, close };
      const calls = [floor.write, ...Object.values(work)];
      const [leastRate, ...rates] = await inTurns(stack, calls, (call) => rate(call, CALLS));
      const [leastMs, ...times] = await inTurns(
        stack,
        calls,
        async (call) => (await medians([call], ROUNDS_PER_TURN))[0],
      );
      const names = Object.keys(work);
      const alone = times.map((ms, at) => [names[at], ms, leastMs, ...atMost(ms / leastMs, 3)]);
      const together = rates.map((own, at) => [names[at], own, leastRate, ...atLeast(own / leastRate, 0.5)]);
      printTable(["Median ms, one caller", "Muster", "Floor", "Ratio", "Target"], alone);
      printTable(["Calls a second, 32 callers", "Muster", "Floor", "Ratio", "Target"], together);
      const [heard, answered] = await delivery(stack, work.create);
      printTable(
        ["Median ms", "Until a subscriber has it", "Until the answer", "Ratio", "Target"],
        [["create", heard, answered, ...atMost(heard / answered, 3)]],
      );
    } finally {
      await floor.stop();
      await stack.stop();
    }
  },
};
