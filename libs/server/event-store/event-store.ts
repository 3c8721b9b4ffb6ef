import { randomUUID } from "node:crypto";
import { propagation, context as traceContext } from "@opentelemetry/api";
import { type Kysely, sql, type Transaction } from "kysely";
import type { Codec } from "../../contracts/service-definition.js";
import type { Call } from "../bus/call.js";
import { CommandQueue, type Commit } from "./command-queue.js";
import type { LogTables } from "./log-tables.js";
import { readEvents } from "./read-log.js";
import type { Cause, Locks, StreamName, Work } from "./session.js";
import type { View, Views } from "./views.js";

export interface CommandOptions<StreamView = View> {
  /** The stream of the call's repository, unless given. */
  readonly stream?: StreamName;
  readonly locks?: Locks | undefined;
  /** For a command that may run for long: it then shares its transaction with no other. */
  readonly alone?: boolean;
  /** Tells the view what the command will read, before any command of its transaction runs, so that one query serves all. */
  readonly expect?: (view: StreamView) => void;
}

/** How long a retry still gets the first answer. */
const ANSWER_LIFETIME_MS = 7 * 24 * 3600_000;

/** One service's event log, and the views that are updated in the same transaction as it is. */
export class EventStore<Tables, StreamView extends View> {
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

  /** Hears of this replica's commits, before their callers do. */
  onCommit(listener: (commit: Commit) => void): void {
    this.#commitListeners.push(listener);
  }

  /**
   * Runs a caller's write under its stream's lock, all or nothing. A call that repeats a `request_id` gets the first
   * answer instead. `work` may be run again if its transaction is undone, so it must have no other effects.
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
    { stream = call.repository, locks, alone, expect }: CommandOptions<StreamView> = {},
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
      ? { key: `${actor.account} ${requestId}`, fingerprint: call.fingerprint(), codec: codec as Codec<Result> }
      : undefined;
    return this.#queue(stream).run({ cause, work, signal, locks, alone, expect, retry, lane: call.context.lane });
  }

  /** Runs a write that the service makes by itself, because time has passed or another stream has moved. */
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
    return this.#queue(stream).run({ cause, work, locks, alone });
  }

  /** Makes every view again from the log. Each stream's writes wait for its turn, and its reads go on. */
  async rebuild(): Promise<{ streams: number; events: number }> {
    const streams = await this.log
      .selectFrom("streams")
      .select(["id", "repository as full_name"])
      .orderBy("id")
      .execute();
    let events = 0;
    for (const stream of streams) events += await this.#rebuildStream(stream);
    return { streams: streams.length, events };
  }

  /** Forgets the oldest answers that no retry is expected for any more. */
  async pruneAnswers(now: number): Promise<void> {
    await sql`
      delete from requests where key in (
        select key from requests where time < ${now - ANSWER_LIFETIME_MS} limit 50000
      )`.execute(this.db);
  }

  #rebuildStream(stream: StreamName): Promise<number> {
    const replay: Work<Tables, StreamView, number> = async (session) => {
      await this.#views.clear(session.trx, stream.id);
      for (let position = 0; position < session.position; ) {
        await session.checkpoint();
        const events = (await readEvents(asLog(session.trx), stream.id, position)).map(({ event }) => event);
        if (events.length === 0) throw new Error(`the log of ${stream.id} has a gap after position ${position}`);
        await session.view.expect?.(events);
        for (const event of events) await session.view.apply(event);
        position += events.length;
      }
      return session.position;
    };
    return this.systemCommand(stream, replay, { alone: true });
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

/** Every service's database has the log's tables beside its own. */
export function asLog<Tables>(db: Kysely<Tables> | Transaction<Tables>): Kysely<LogTables> {
  return db as unknown as Kysely<LogTables>;
}

/** With telemetry off there is no span of our own, and the caller's context is passed on as it came. */
function activeTraceContext(inherited: Readonly<Record<string, string>>): Record<string, string> {
  const carrier = { ...inherited };
  propagation.inject(traceContext.active(), carrier);
  return carrier;
}
