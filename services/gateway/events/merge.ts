import { Event } from "../../../libs/contracts/index.js";
import type { StreamPosition } from "./cursor.js";

/** Consecutive events of one stream. */
export interface Batch {
  readonly from: StreamPosition;
  readonly events: readonly Event[];
  /** True if the stream has more events after these. */
  readonly more: boolean;
}

interface Entry {
  readonly event: Event;
  readonly place: StreamPosition;
}

export interface Page {
  readonly entries: readonly Entry[];
  readonly truncated: boolean;
}

/** A page stays under the 4 MiB that gRPC clients accept by default. A larger event gets a page of its own. */
const PAGE_BYTES = 3 * 1024 * 1024;

/** Interleaves streams by time, and keeps the order within each stream. */
export function mergeBatches(batches: readonly Batch[], limit: number): Page {
  // Times never decrease within a stream, and the sort is stable.
  const merged = batches
    .flatMap((batch) => batch.events.map((event) => ({ batch, event })))
    .sort((a, b) => Number(a.event.time) - Number(b.event.time));
  const entries: Entry[] = [];
  let bytes = 0;
  for (const { batch, event } of merged.slice(0, limit)) {
    bytes += Event.encode(event).finish().length;
    if (bytes > PAGE_BYTES && entries.length > 0) break;
    entries.push({ event, place: { ...batch.from, position: event.position } });
    // The page ends here, because this stream's next event has not been read and may be older than the remaining ones.
    if (batch.more && event === batch.events.at(-1)) break;
  }
  return { entries, truncated: entries.length < merged.length || batches.some(({ more }) => more) };
}
