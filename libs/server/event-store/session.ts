import type { Transaction } from "kysely";
import type { EventBody } from "../../contracts/event-body.js";
import type { Actor, Event } from "../../contracts/index.js";
import type { View } from "./views.js";

/** What a command works with. It holds the stream's lock, so what it reads stays true until it ends. */
export interface Session<Tables, StreamView extends View> {
  readonly trx: Transaction<Tables>;
  /** Includes every event appended so far. `checkpoint` replaces the view, so do not keep a reference across one. */
  readonly view: StreamView;
  /** The time of this command's events, in milliseconds. It is earlier than the previous event only if that event's clock was wrong. */
  readonly now: number;
  /** How long the command waited before it ran, and how long its transaction waited for a connection and the lock. */
  readonly waited: { readonly totalMs: number; readonly lockMs: number };
  /** The position of the newest event. */
  readonly position: number;
  /** Adds events to the log and applies them to the view. If the command then throws, they are rolled back. */
  append(...bodies: EventBody[]): Promise<void>;
  /** Applies a stored event to the view again, for a rebuild. */
  replay(event: Event): Promise<void>;
  /** Writes pending changes and empties the caches, without committing. A very large command calls it to bound its memory. */
  checkpoint(): Promise<void>;
  /**
   * Takes more locks, until the commit. A long command calls it last, so that it holds them only briefly. If they are
   * not free soon, the command is rolled back and runs again. Rows that were cached before the call may be outdated.
   */
  lock(locks: Locks): Promise<void>;
}

export type Work<Tables, StreamView extends View, Result> = (session: Session<Tables, StreamView>) => Promise<Result>;

/** Who or what caused a command. This is stored in the envelope of each of its events. */
export interface Cause {
  readonly actor: Actor;
  readonly requestId: string;
  readonly correlationId: string;
  readonly causationId: string;
  readonly traceContext: Readonly<Record<string, string>>;
}

export interface StreamName {
  /** A repository's id, or a fixed word such as `accounts`. */
  readonly id: string;
  /** `owner/name`, or empty. */
  readonly full_name: string;
}

/**
 * Locks that a command needs beside its own stream's. Such a command gets a transaction to itself. While one of them is
 * taken, the command waits outside its stream's queue, so that it holds up no other command.
 */
export interface Locks {
  /** Names of service-wide locks, taken first. */
  readonly named?: readonly string[];
  /** Ids of other streams, which are locked together with the command's own in id order, so that two commands cannot deadlock. */
  readonly streams?: readonly string[];
}
