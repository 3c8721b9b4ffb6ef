import assert from "node:assert/strict";
import { createReadStream, createWriteStream } from "node:fs";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { from as copyFrom, to as copyTo } from "pg-copy-streams";
import { nameIn, tableNames } from "../../deploy/local/backup/stores.js";
import { type BenchStack, settle, startBenchStack, writeTracker } from "./bench-stack.js";
import { atLeast, printTable, type Suite, timed } from "./measure.js";
import { stackCpuMs } from "./memory.js";
import { RELEASED, scaled } from "./options.js";
import { inTrackerDatabase } from "./tracker-database.js";

async function costsOf(stack: BenchStack, size: number): Promise<Record<string, { seconds: number; cpu: number }>> {
  const costs = {};
  for (const args of [["import", writeTracker(stack, size)], ["rebuild"]]) {
    const cpuMs = stackCpuMs(stack.home);
    const ms = await timed(() => stack.cli(args));
    costs[args[0]] = { seconds: ms / 1000, cpu: (stackCpuMs(stack.home) - cpuMs) / 1000 };
    await settle(stack);
  }
  // `settle` has made two more.
  assert.equal((await stack.muster.tracker.listIssues({ ...stack.repository, limit: 1 })).total, size + 2);
  return costs;
}

/** The seconds that PostgreSQL needs to load the tracker's rows into empty tables with the same indexes. */
function copySeconds(stack: BenchStack): Promise<number> {
  return inTrackerDatabase(stack, async (store) => {
    const [{ client }, file] = [store, join(stack.home, "..", "rows")];
    const copy = nameIn(store, "copied");
    let ms = 0;
    for (const name of await tableNames(store)) {
      const table = nameIn(store, name);
      await pipeline(client.query(copyTo(`copy ${table} to stdout`)), createWriteStream(file));
      await client.query(`create table ${copy} (like ${table} including indexes)`);
      ms += await timed(() => pipeline(createReadStream(file), client.query(copyFrom(`copy ${copy} from stdin`))));
      await client.query(`drop table ${copy}`);
    }
    return ms / 1000;
  });
}

export const released: Suite = {
  name: "released",
  about: "import and rebuild of 100,000 issues, beside the last release and PostgreSQL's own COPY",
  async run() {
    if (!RELEASED) return console.log("Skipped: pass --released with a built checkout of the release.");
    const size = scaled(100_000);
    const old = await startBenchStack({}, resolve(RELEASED, "dist/muster.cjs"));
    const before = await costsOf(old, size);
    await old.stop();
    const stack = await startBenchStack();
    const [now, copy] = [await costsOf(stack, size), await copySeconds(stack)];
    await stack.stop();
    const names = Object.keys(now);
    printTable(
      [`Seconds for ${size.toLocaleString("en")} issues`, "Now", "Released", "COPY", "Times faster", "Target"],
      names.map((name) => {
        const [own, other] = [now[name].seconds, before[name].seconds];
        return [name, own, other, copy, ...atLeast(other / own, 4)];
      }),
    );
    printTable(
      ["Seconds of CPU", "Now", "Released"],
      names.map((name) => [name, now[name].cpu, before[name].cpu]),
    );
  },
};
