import { TranscriptEntry } from "../../../libs/contracts/index.js";
import type { Batch } from "./append.js";

/**
 * Returns the entries after a position. Wherever positions are missing, because the worker or the store dropped them
 * or the reader skips them, a `cut` entry stands in their place.
 *
 * @param from Entries that end here or earlier are skipped.
 */
export function entriesAfter(batches: readonly Batch[], after: number, from = after): TranscriptEntry[] {
  const page: TranscriptEntry[] = [];
  let reached = after;
  for (const batch of batches) {
    for (const [index, entry] of batch.entries.entries()) {
      if (entry.position <= from) continue;
      const start = batch.entries[index - 1]?.position ?? batch.start;
      if (start > reached) {
        const cut = { position: start, at: entry.at, kind: "cut", source: "worker", cut_bytes: start - reached };
        page.push(TranscriptEntry.fromPartial(cut));
      }
      page.push(entry);
      reached = entry.position;
    }
  }
  return page;
}
