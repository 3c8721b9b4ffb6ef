import { setTimeout as delay } from "node:timers/promises";
import { type BenchStack, settle, startBenchStack } from "./bench-stack.js";
import { atMost, printTable, rate, type Suite } from "./measure.js";
import { stackCpuMs } from "./memory.js";
import { scaled } from "./options.js";

/** The stack has one repository already, which gets its issue from `settle`. */
async function stackWithRepositories(count: number): Promise<BenchStack> {
  const stack = await startBenchStack();
  const add = async (index: number) => {
    const repository = { owner: "bench", name: `idle-${index}` };
    await stack.muster.access.createRepository({ ...repository, prefix: "b" });
    await stack.muster.tracker.createIssue({ ...repository, fields: { title: "The only issue" } });
  };
  await rate(add, count - 1, 4);
  await settle(stack);
  return stack;
}

export const repositories: Suite = {
  name: "repositories",
  about: "the CPU of an idle stack with 1,000 repositories, and with one",
  async run() {
    const [count, idleMs] = [scaled(1_000, 2), scaled(60_000, 5_000)];
    const stacks = [await stackWithRepositories(count), await stackWithRepositories(1)];
    // This lets autovacuum deal with the new rows first.
    await delay(idleMs / 2);
    const before = stacks.map(({ home }) => stackCpuMs(home));
    await delay(idleMs);
    const [many, one] = stacks.map(({ home }, index) => (100 * (stackCpuMs(home) - before[index])) / idleMs);
    const { cursor } = await stacks[0].muster.events.listEvents({ cursor: "now" });
    for (const stack of stacks) await stack.stop();
    printTable(
      ["% of a core", `${count.toLocaleString("en")} repositories`, "One", "Ratio", "Target"],
      [["idle", many, one, ...atMost(many / one, 2)]],
    );
    console.log(`A cursor over all of them has ${cursor.length.toLocaleString("en")} bytes.`);
  },
};
