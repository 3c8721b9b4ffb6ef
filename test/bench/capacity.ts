import { settle, startBenchStack } from "./bench-stack.js";
import { printTable, rate, type Suite } from "./measure.js";
import { stackCpuMs } from "./memory.js";
import { scaled } from "./options.js";
import { databaseBytes, inTrackerDatabase } from "./tracker-database.js";
import { operations } from "./writes.js";

export const capacity: Suite = {
  name: "capacity",
  about: "the rate, CPU and disk of each write that an agent makes, with 32 callers",
  async run() {
    const calls = scaled(5_000, 100);
    const stack = await startBenchStack();
    const { create, claim, heartbeat, close } = operations(stack);
    const writes = Object.entries({ create, claim, heartbeat, close });
    for (const [, write] of writes) await rate(write, scaled(1_000, 100));
    const rows = await inTrackerDatabase(stack, async (store) => {
      const costs = [];
      for (const [name, write] of writes) {
        await settle(stack);
        const [bytes, cpuMs] = [await databaseBytes(store), stackCpuMs(stack.home)];
        const perSecond = await rate(write, calls);
        await settle(stack);
        const used = [stackCpuMs(stack.home) - cpuMs, ((await databaseBytes(store)) - bytes) / 1000];
        costs.push([name, perSecond, ...used.map((total) => total / calls)]);
      }
      return costs;
    });
    await stack.stop();
    printTable(["32 callers", "Calls a second", "CPU ms a call", "Disk KB a call"], rows);
  },
};
