import type { RawBuilder, Transaction } from "kysely";
import type { EventBody } from "../../contracts/event-body.js";
import type { Event } from "../../contracts/index.js";

/** A service's views of one stream, for the length of one transaction. */
export interface View {
  /** Applies one event. It must not read the clock or refuse the event, so that a rebuild gives the same result. */
  apply(event: Event): Promise<void>;
  /**
   * Returns the statements that write what `apply` has kept in memory, in order. The store sends them before any query
   * of the transaction and before the commit, so a query never misses an event.
   */
  takeWrites?(): RawBuilder<unknown>[];
  /**
   * Returns the events that follow from what a command has done. The store appends them to the same command, and asks
   * again until there are none. A rebuild never asks, because the log has those events already.
   */
  takeFollowUps?(): Promise<EventBody[]>;
  /** Has the rows that commands expect loaded in the round trip that takes the stream's lock. */
  deferLoad?(): Promise<void>;
  /** Receives the events that are about to be replayed, so that the view can load their rows in a few queries. */
  expect?(events: readonly Event[]): Promise<void>;
}

export interface Views<Tables, StreamView extends View> {
  /** Called with the stream already locked. */
  open(trx: Transaction<Tables>, streamId: string): StreamView;
  /** Deletes every row derived from the stream's events, before a rebuild. */
  clear(trx: Transaction<Tables>, streamId: string): Promise<void>;
}
