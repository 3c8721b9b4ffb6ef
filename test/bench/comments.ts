import { createHash } from "node:crypto";
import { settle, startBenchStack } from "./bench-stack.js";
import { atMost, printTable, type Suite } from "./measure.js";
import { stackCpuMs } from "./memory.js";
import { scaled } from "./options.js";
import { seededRandom, sentence } from "./tracker-data.js";
import { databaseBytes, inTrackerDatabase } from "./tracker-database.js";

export const comments: Suite = {
  name: "comments",
  about: "the disk and CPU of the first and the last of 5,000 comments on one issue",
  async run() {
    const window = scaled(250, 25);
    const total = scaled(5_000, 2 * window);
    const stack = await startBenchStack();
    const { muster, repository } = stack;
    const random = seededRandom(1);
    const newIssue = async () =>
      (await muster.tracker.createIssue({ ...repository, fields: { title: "Busy" } })).issue?.id;
    const comment = async (id: string | undefined, count: number) => {
      for (let done = 0; done < count; done++) {
        const hash = createHash("sha1").update(String(random())).digest("hex");
        await muster.tracker.addComment({ ...repository, id, text: `${sentence(random, 18)} ${hash}` });
      }
      await settle(stack);
    };

    const [first, last] = await inTrackerDatabase(stack, async (store) => {
      const size = () => databaseBytes(store);
      const costOfWindow = async (id: string | undefined) => {
        const [bytes, cpuMs] = [await size(), stackCpuMs(stack.home)];
        await comment(id, window);
        return { "Disk, KB": ((await size()) - bytes) / 1000, "CPU, ms": stackCpuMs(stack.home) - cpuMs };
      };
      // Cold code would make the first comments look expensive.
      await comment(await newIssue(), 4 * window);
      const id = await newIssue();
      const start = await costOfWindow(id);
      await comment(id, total - 2 * window);
      return [start, await costOfWindow(id)];
    });
    await stack.stop();
    printTable(
      [`${total.toLocaleString("en")} comments`, `First ${window}`, `Last ${window}`, "Ratio", "Target"],
      Object.keys(first).map((name) => [name, first[name], last[name], ...atMost(last[name] / first[name], 1.5)]),
    );
  },
};
