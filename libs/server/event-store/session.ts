import type { Transaction } from "kysely";
import type { EventBody } from "../../contracts/event-body.js";
import type { Actor } from "../../contracts/index.js";
import type { View } from "./views.js";

/** What a command works with. It holds the stream's lock, so what it reads stays true until it ends. */
export interface Session<Tables, StreamView extends View> {
  readonly trx: Transaction<Tables>;
  /** Includes all that has been appended so far. A `checkpoint` replaces it, so do not keep it. */
  readonly view: StreamView;
  /** The time of this command's events, in milliseconds. It never falls along a stream. */
  readonly now: number;
  /** The position of the newest event. */
  readonly position: number;
  /** Adds events to the log and applies them to the view. If the command then throws, none of it happened. */
  append(...bodies: EventBody[]): Promise<void>;
  /** Writes out and forgets what is in memory, without committing. A command of unbounded size calls it as it goes. */
  checkpoint(): Promise<void>;
}

export type Work<Tables, StreamView extends View, Result> = (session: Session<Tables, StreamView>) => Promise<Result>;

/** Who or what made a command's events happen. It goes into each one's envelope. */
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

/** Locks that a command needs beside its own stream's. Such a command gets a transaction to itself. */
export interface Locks {
  /** Names of service-wide locks, taken first. */
  readonly named?: readonly string[];
  /** Ids of other streams, taken with its own in order, so that two commands cannot deadlock. */
  readonly streams?: readonly string[];
}
