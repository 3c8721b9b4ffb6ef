import { keyRange } from "../../model/rows/keys.js";
import type { MemoryRow } from "../../model/rows/repository.js";
import { type Query, wholeRows } from "../../store/caches/reader.js";
import type { TrackerState } from "../../store/tracker-state.js";

const BATCH = 100;

/** Yields the repository's memories by slug. They are read in batches and not cached, to limit memory use. */
export async function* eachMemory(state: TrackerState): AsyncGenerator<MemoryRow> {
  const range = keyRange(state.repositoryId);
  for (let after: string | undefined = range.after; after !== undefined; ) {
    const live: Query<"memories"> = state
      .from("memories")
      .where("key", ">", after)
      .where("key", "<", range.before)
      .where("live", "=", true);
    const batch: MemoryRow[] = await wholeRows("memories", live).orderBy("key").limit(BATCH).execute();
    yield* batch;
    after = batch[BATCH - 1]?.key;
  }
}
