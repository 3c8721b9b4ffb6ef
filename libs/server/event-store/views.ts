import type { RawBuilder, Transaction } from "kysely";
import type { Event } from "../../contracts/index.js";

/** A service's views of one stream, for the length of one transaction. */
export interface View {
  /** Folds in one event. It reads no clock and refuses nothing, so that a rebuild gives the same result. */
  apply(event: Event): Promise<void>;
  /**
   * Returns the statements that write what `apply` has kept in memory, in order. The store sends them before any query
   * of the transaction and before the commit, so a query never misses an event.
   */
  takeWrites?(): RawBuilder<unknown>[];
  /** Is told of events that are about to be replayed, so that it can load their rows together. */
  expect?(events: readonly Event[]): Promise<void>;
}

export interface Views<Tables, StreamView extends View> {
  /** The stream is locked by now. */
  open(trx: Transaction<Tables>, streamId: string): StreamView;
  /** Deletes all that the stream's events have made, ahead of a rebuild. */
  clear(trx: Transaction<Tables>, streamId: string): Promise<void>;
}
