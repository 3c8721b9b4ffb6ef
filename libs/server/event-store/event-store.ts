import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { propagation, context as traceContext } from "@opentelemetry/api";
import { type Kysely, sql, type Transaction } from "kysely";
import type { Codec } from "../../contracts/service-definition.js";
import type { Call } from "../bus/call.js";
import { type Command, CommandQueue, type Commit } from "./command-queue.js";
import { LOCK_WAIT_MS, LockBusy, MAX_LOCK_WAIT_MS } from "./locks.js";
import type { LogTables } from "./log-tables.js";
import { LongWrites } from "./long-writes.js";
import { readPages } from "./read-log.js";
import type { Cause, Locks, StreamName, Work } from "./session.js";
import type { View, Views } from "./views.js";

export interface CommandOptions<StreamView = View> {
  /** The stream of the call's repository, unless given. */
  readonly stream?: StreamName;
  readonly locks?: Locks | undefined;
  /** Gives a command that may take long a transaction of its own. */
  readonly alone?: boolean;
  /** Gives the stored response only to a retry with the same token, and not to the account's other tokens. */
  readonly retryNeedsSameToken?: boolean;
  /** Tells the view which rows the command will read, before its batch starts, so that one query loads them for the whole batch. */
  readonly expect?: (view: StreamView) => void;
}

/** How long a response is stored for retries. */
const RESPONSE_LIFETIME_MS = 7 * 24 * 3600_000;
const MAX_RETRY_DELAY_MS = 2_000;
/** A rebuild loads the rows for this many pages of events at once, because any query has to wait for its writes. */
const PAGES_PER_REPLAY = 4;

/** One service's event log, and the views that are updated in the same transaction as it is. */
export class EventStore<Tables, StreamView extends View> {
  /** Run a write through this if it may take many seconds. */
  readonly longWrites = new LongWrites();
  readonly #views: Views<Tables, StreamView>;
  readonly #queues = new Map<string, CommandQueue<Tables, StreamView>>();
  readonly #commitListeners: ((commit: Commit) => void)[] = [];

  constructor(
    readonly service: string,
    readonly db: Kysely<Tables>,
    views: Views<Tables, StreamView>,
  ) {
    this.#views = views;
  }

  /** The same database, seen as the log's own tables. */
  get log(): Kysely<LogTables> {
    return asLog(this.db);
  }

  /** Calls `listener` after each commit of this replica, before the commands' callers get their responses. */
  onCommit(listener: (commit: Commit) => void): void {
    this.#commitListeners.push(listener);
  }

  /**
   * Runs a caller's write under its stream's lock, all or nothing. A call that repeats a `request_id` gets the stored
   * response instead. `work` may run again if its transaction is rolled back, so it must have no other side effects.
   *
   * @example
   * store.command(call, ForgetResponse, async ({ view, append }) => {
   *   await append(...decideForget(await view.memory(slug)));
   *   return { slug };
   * });
   */
  command<Response, Result extends Response | undefined>(
    call: Call,
    codec: Codec<Response>,
    work: Work<Tables, StreamView, Result>,
    { stream = call.repository, locks, alone, expect, retryNeedsSameToken = false }: CommandOptions<StreamView> = {},
  ): Promise<Result> {
    const { actor, requestId, signal } = call;
    const cause: Cause = {
      actor,
      requestId,
      correlationId: call.context.correlation_id,
      causationId: call.id,
      traceContext: activeTraceContext(call.context.trace_context),
    };
    const retry = requestId
      ? { key: retryKey(call, retryNeedsSameToken), fingerprint: call.fingerprint(), codec: codec as Codec<Result> }
      : undefined;
    return this.#run(stream, {
      cause,
      work: withFollowUps(work),
      signal,
      locks,
      alone,
      expect,
      retry,
      lane: call.context.lane,
    });
  }

  /** Runs a write that the service makes by itself, because time has passed or another stream has new events. */
  systemCommand<Result>(
    stream: StreamName,
    work: Work<Tables, StreamView, Result>,
    { locks, alone, ...origin }: Pick<CommandOptions, "locks" | "alone"> & Partial<Cause> = {},
  ): Promise<Result> {
    const cause: Cause = {
      actor: { account: "", label: "" },
      requestId: "",
      correlationId: randomUUID(),
      causationId: "",
      traceContext: activeTraceContext({}),
      ...origin,
    };
    return this.#run(stream, { cause, work: withFollowUps(work), locks, alone });
  }

  /** Rebuilds every view from the log, one stream at a time. Writes to that stream wait, and reads continue. */
  async rebuild(): Promise<{ streams: number; events: number }> {
    const streams = await this.log
      .selectFrom("streams")
      .select(["id", "repository as full_name"])
      .orderBy("id")
      .execute();
    let events = 0;
    for (const stream of streams) events += await this.rebuildStream(stream);
    return { streams: streams.length, events };
  }

  /** Deletes stored responses that are too old for a retry. */
  async pruneResponses(now: number): Promise<void> {
    await sql`
      delete from requests where key in (
        select key from requests where time < ${now - RESPONSE_LIFETIME_MS} limit 50000
      )`.execute(this.db);
  }

  /** @param editLog Changes the stream's events first, in the same transaction. */
  rebuildStream(stream: StreamName, editLog?: Work<Tables, StreamView, void>): Promise<number> {
    const replay: Work<Tables, StreamView, number> = async (session) => {
      await editLog?.(session);
      await this.#views.clear(session.trx, stream.id);
      for (let position = 0; position < session.position; ) {
        await session.checkpoint();
        const events = await readPages(asLog(session.trx), stream.id, position, PAGES_PER_REPLAY);
        if (events.length === 0) throw new Error(`the log of ${stream.id} has a gap after position ${position}`);
        await session.view.expect?.(events);
        for (const event of events) await session.replay(event);
        position += events.length;
      }
      // A new view has no follow-ups of the replayed events.
      await session.checkpoint();
      return session.position;
    };
    return this.longWrites.run(stream.id, () => this.systemCommand(stream, replay, { alone: true }));
  }

  /** Queues a command, and queues it again for as long as a lock that it needs is busy. */
  async #run<Result>(stream: StreamName, command: Command<Tables, StreamView, Result>): Promise<Result> {
    let awaited = command.locks?.streams ?? [];
    const startedAt = performance.now();
    for (let retries = 0; ; retries++) {
      try {
        if (awaited.length > 0) await this.#awaitTurns(awaited, command);
        // With a fixed wait, a command would never get a lock that slow transactions pass on to each other. The
        // wait grows with time and not with tries, since on a slow server the caller's deadline allows only a few.
        const lockWaitMs = Math.min(LOCK_WAIT_MS + performance.now() - startedAt, MAX_LOCK_WAIT_MS);
        return await this.#queue(stream).run({ lockWaitMs, ...command });
      } catch (error) {
        if (!(error instanceof LockBusy)) throw error;
        awaited = error.streams;
      }
      // The delay is random, so that two commands that wait for each other do not meet again.
      await delay(Math.random() * Math.min(LOCK_WAIT_MS * 2 ** retries, MAX_RETRY_DELAY_MS));
      command.signal?.throwIfAborted();
    }
  }

  /** Waits in each of these streams' queues, where waiting costs no connection, until its lock has been free once. */
  async #awaitTurns(
    ids: readonly string[],
    { cause, signal, lane }: Pick<Command<Tables, StreamView, unknown>, "cause" | "signal" | "lane">,
  ): Promise<void> {
    const query = this.log.selectFrom("streams").select(["id", "repository as full_name"]);
    const streams = await query.where(sql<boolean>`id = any(${ids})`).execute();
    await Promise.all(streams.map((stream) => this.#queue(stream).run({ cause, signal, lane, work: async () => {} })));
  }

  #queue(stream: StreamName): CommandQueue<Tables, StreamView> {
    let queue = this.#queues.get(stream.id);
    if (!queue) {
      queue = new CommandQueue(this.db, { service: this.service, stream, views: this.#views }, (commit) => {
        for (const listener of this.#commitListeners) listener(commit);
      });
      this.#queues.set(stream.id, queue);
    }
    return queue;
  }
}

function withFollowUps<Tables, StreamView extends View, Result>(
  work: Work<Tables, StreamView, Result>,
): Work<Tables, StreamView, Result> {
  return async (session) => {
    const result = await work(session);
    for (;;) {
      const events = await session.view.takeFollowUps?.();
      if (!events?.length) return result;
      await session.append(...events);
    }
  };
}

/**
 * Request ids are visible in the event log, and a run's agent shares its worker's account. A run therefore has its own
 * ids, so that its agent can neither read the worker's stored responses nor use up an id that the worker needs. An
 * account's name has no white space, so the tab cannot make two keys equal.
 */
function retryKey({ actor, requestId, context }: Call, needsSameToken: boolean): string {
  const scope = needsSameToken ? context.token_id : actor.run_id;
  return `${actor.account}${scope ? `\t${scope}` : ""} ${requestId}`;
}

/** Every service's database has the log's tables beside its own. */
export function asLog<Tables>(db: Kysely<Tables> | Transaction<Tables>): Kysely<LogTables> {
  return db as unknown as Kysely<LogTables>;
}

/** With telemetry off there is no active span, so the caller's trace context is passed on unchanged. */
function activeTraceContext(inherited: Readonly<Record<string, string>>): Record<string, string> {
  const carrier = { ...inherited };
  propagation.inject(traceContext.active(), carrier);
  return carrier;
}
