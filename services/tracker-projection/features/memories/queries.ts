import { keyRange } from "../../model/rows/keys.js";
import { wholeRows } from "../../store/reader.js";
import type { MemoryRow } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";

const BATCH = 100;

/** The repository's memories by slug, a batch in memory at a time. */
export async function* eachMemory({ reader, repositoryId }: TrackerState): AsyncGenerator<MemoryRow> {
  const range = keyRange(repositoryId);
  for (let after: string | undefined = range.after; after !== undefined; ) {
    const batch: MemoryRow[] = await reader
      .from("memories")
      .$call(wholeRows("memories"))
      .where("key", ">", after)
      .where("key", "<", range.before)
      .where("live", "=", true)
      .orderBy("key")
      .limit(BATCH)
      .execute();
    yield* batch;
    after = batch[BATCH - 1]?.key;
  }
}
