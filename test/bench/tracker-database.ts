import assert from "node:assert/strict";
import { connectStores, type Store } from "../../deploy/local/backup/stores.js";
import { Teardown } from "../../deploy/local/teardown.js";
import type { BenchStack } from "./bench-stack.js";

/** Connects to the tracker's database of a running stack, for the length of `work`. */
export async function inTrackerDatabase<Result>(
  { home }: BenchStack,
  work: (store: Store) => Promise<Result>,
): Promise<Result> {
  const teardown = new Teardown();
  try {
    const stores = await connectStores("backup", { env: { MUSTER_HOME: home }, onProgress: console.error, teardown });
    const store = stores.find(({ service }) => service === "tracker-projection");
    assert.ok(store);
    return await work(store);
  } finally {
    await teardown.run();
  }
}

export async function databaseBytes({ client }: Store): Promise<number> {
  return Number((await client.query("select pg_database_size(current_database()) as size")).rows[0].size);
}
