import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { createClient } from "../../libs/client/grpc-client.js";
import { settle, startBenchStack } from "./bench-stack.js";
import { atMost, median, medians, printTable, type Suite } from "./measure.js";
import { stackCpuMs } from "./memory.js";
import { scaled } from "./options.js";

/** The sides take turns this often. */
const TURNS = 3;

export const waiters: Suite = {
  name: "waiters",
  about: "writes in a repository with 500 waiting claims, and with none",
  async run() {
    const [count, rounds] = [scaled(500, 10), scaled(500, 20)];
    const stack = await startBenchStack();
    const { muster, repository, local, home } = stack;
    const create = () => muster.tracker.createIssue({ ...repository, fields: { title: "For nobody" } });
    const id = (await create()).issue?.id;
    const lease = (await muster.tracker.claimWork({ ...repository, id })).lease?.id;
    const writes = { heartbeat: () => muster.tracker.renewLease({ ...repository, id, lease }), create };

    const measure = async () => {
      const costs: Record<string, number> = {};
      for (const [name, write] of Object.entries(writes)) {
        await settle(stack);
        const cpuMs = stackCpuMs(home);
        [costs[`${name}, median ms`]] = await medians([write], rounds);
        costs[`${name}, CPU ms of all`] = stackCpuMs(home) - cpuMs;
      }
      return costs;
    };
    const withWaiters = async () => {
      const agents = Array.from({ length: count }, (_, index) =>
        createClient({ address: local.grpc_address, token: local.token, actor: `agent-${index}` }),
      );
      const request = { ...repository, wait: "10m", filter: { label: "wanted" } };
      const claims = agents.map(({ tracker }) => tracker.claimWork(request));
      await delay(scaled(5_000, 2_000));
      const costs = await measure();
      // Each claim gets an issue at the end, which shows that it was still waiting.
      const issues = claims.map(() => ({ fields: { title: "Wanted" }, labels: ["wanted"] }));
      await muster.tracker.createIssues({ ...repository, issues });
      assert.equal(new Set((await Promise.all(claims)).map(({ issue }) => issue?.id)).size, count);
      for (const agent of agents) agent.close();
      return costs;
    };

    await measure();
    const turns = [];
    for (let turn = 0; turn < TURNS; turn++) turns.push([await withWaiters(), await measure()]);
    await stack.stop();
    const rows = Object.keys(turns[0][0]).map((name) => {
      const [beside, alone] = [0, 1].map((side) => median(turns.map((turn) => turn[side][name])));
      return [name, beside, alone, ...atMost(beside / alone, 1.5)];
    });
    printTable(["", `${count} waiting`, "None", "Ratio", "Target"], rows);
  },
};
