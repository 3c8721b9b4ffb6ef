import { randomUUID } from "node:crypto";
import { CompiledQuery, sql, type Transaction } from "kysely";
import { takeTurns } from "../../common/take-turns.js";
import { type EventBody, eventType } from "../../contracts/event-body.js";
import { Event } from "../../contracts/index.js";
import { DEFER, type Statement } from "../sql/compiler.js";
import { withQueryHook } from "../sql/query-hook.js";
import { DATABASE_TIME, isInFuture } from "./clock.js";
import { LOCK_WAIT_MS, lockAll, lockOrCreate, MAX_LOCK_WAIT_MS } from "./locks.js";
import type { LogTables } from "./log-tables.js";
import type { StoredEvent } from "./read-log.js";
import type { Cause, Locks, Session, StreamName } from "./session.js";
import type { View, Views } from "./views.js";

export type StoredResponse = Omit<LogTables["requests"], "stream_id">;

interface Head {
  readonly epoch: string;
  readonly repository: string;
  readonly head: number;
  readonly head_time: number;
  readonly database_time: number;
}

export interface StreamSetup<Tables, StreamView extends View> {
  readonly service: string;
  readonly stream: StreamName;
  readonly views: Views<Tables, StreamView>;
}

/** The locks that a command takes beside its own stream's, and how long it waits for each. */
export interface LockRequest {
  readonly locks?: Locks | undefined;
  readonly lockWaitMs?: number | undefined;
}

/** A transaction with no more events than this runs without a break. */
const SHORT_COMMAND_EVENTS = 16;

/** A long transaction writes after this many events, without waiting, so that PostgreSQL and this process work at once. */
const EVENTS_PER_WRITE = 250;
const SEND_DEFERRED: Statement = { ...CompiledQuery.raw("select"), inBackground: true };

/** A stream under its lock, inside one transaction. It collects events and responses, and writes them together. */
export class OpenStream<Tables, StreamView extends View> {
  readonly #setup: StreamSetup<Tables, StreamView>;
  readonly #trx: Transaction<Tables>;
  /** The transaction that commands and views use. It writes the view's pending changes before each query. */
  readonly #watched: Transaction<Tables>;
  #epoch = "";
  /** Read under the lock, because the repository may have been renamed since this process first used the stream. */
  #repository = "";
  readonly #storedResponses = new Map<string, StoredResponse>();
  #view: StreamView;
  #position = 0;
  #time = 0;
  #events: StoredEvent[] = [];
  /** How many of `#events` have been written. */
  #written = 0;
  /** How many events have been applied since the last write. */
  #unwritten = 0;
  #responses: StoredResponse[] = [];
  #directWrites = 0;
  /** Set if the stream's time has been set back, until that is written. */
  #clockStep: Omit<LogTables["clock_steps"], "stream_id"> | undefined;

  /**
   * @param requestKeys The keys that `storedResponse` will be called with.
   * @param expect Tells the view which rows the commands will read.
   */
  static async lock<Tables, StreamView extends View>(
    trx: Transaction<Tables>,
    setup: StreamSetup<Tables, StreamView>,
    requestKeys: readonly string[],
    { locks, lockWaitMs = LOCK_WAIT_MS }: LockRequest,
    expect: (view: StreamView) => void,
  ): Promise<OpenStream<Tables, StreamView>> {
    const { stream } = setup;
    await (locks ? lockAll(trx, setup, locks, lockWaitMs) : lockOrCreate(trx, stream));
    const open = new OpenStream(trx, setup);
    expect(open.#view);
    await open.#view.deferLoad?.();
    // This is a separate statement, because a statement that waited for the lock does not see what the previous holder wrote.
    const { rows } = await sql<Head & (StoredResponse | { key: null })>`
      select repository, head, head_time, ${DATABASE_TIME} as database_time, (select epoch from store), key, fingerprint, response, time
      from streams left join requests on key = any(${requestKeys}) where id = ${stream.id}`.execute(trx);
    if (!rows[0]) throw new Error(`the stream ${stream.id} could not be created`);
    open.#startAt(rows[0]);
    for (const row of rows) if (row.key !== null) open.#storedResponses.set(row.key, row);
    return open;
  }

  private constructor(trx: Transaction<Tables>, setup: StreamSetup<Tables, StreamView>) {
    this.#trx = trx;
    this.#setup = setup;
    this.#watched = withQueryHook(trx, (statement) => this.#beforeQuery(statement));
    this.#view = setup.views.open(this.#watched, setup.stream.id);
  }

  #startAt(head: Head): void {
    this.#epoch = head.epoch;
    this.#repository = head.repository;
    this.#position = head.head;
    this.#time = head.head_time;
    // A stream's time normally never decreases. After a write by a clock that was far ahead, no lease would expire.
    if (isInFuture(head.head_time, head.database_time)) {
      this.#time = Date.now();
      this.#clockStep = { position: head.head, from_time: head.head_time, time: this.#time };
    }
  }

  get position(): number {
    return this.#position;
  }

  /** Rises with each event, and with each statement of a command that may have written. */
  get changes(): number {
    return this.#position + this.#directWrites;
  }

  get view(): StreamView {
    return this.#view;
  }

  /** Starts the next command. */
  session(
    cause: Cause,
    waited: Session<Tables, StreamView>["waited"],
    lockWaitMs = LOCK_WAIT_MS,
  ): Session<Tables, StreamView> {
    const startedAt = performance.now();
    const now = Math.max(Date.now(), this.#time);
    const open = this;
    return {
      trx: this.#watched,
      now,
      waited,
      get view(): StreamView {
        return open.#view;
      },
      get position(): number {
        return open.#position;
      },
      append: async (...bodies) => {
        for (const body of bodies) await this.#append(body, cause, now);
      },
      replay: (event) => this.#apply(event),
      checkpoint: async () => {
        await this.write();
        this.#view = this.#setup.views.open(this.#watched, this.#setup.stream.id);
      },
      lock: async (locks) => {
        await this.#flush();
        // A rollback costs a long command more, so it also waits for a tenth of its own time.
        const waitMs = Math.min(lockWaitMs + (performance.now() - startedAt) / 10, MAX_LOCK_WAIT_MS);
        await lockAll(this.#trx, this.#setup, locks, waitMs);
      },
    };
  }

  storedResponse(key: string): StoredResponse | undefined {
    return this.#storedResponses.get(key);
  }

  storeResponse(stored: StoredResponse): void {
    this.#storedResponses.set(stored.key, stored);
    this.#responses.push(stored);
  }

  /** Writes the view's changes and the collected events and responses. Returns those events. */
  async write(): Promise<StoredEvent[]> {
    await this.#flush();
    this.#written = 0;
    return this.#events.splice(0);
  }

  async #flush(): Promise<void> {
    const [events, responses, id] = [this.#events.slice(this.#written), this.#responses, this.#setup.stream.id];
    this.#written = this.#events.length;
    this.#responses = [];
    this.#unwritten = 0;
    for (const write of this.#view.takeWrites?.() ?? []) await sql`${write} ${DEFER}`.execute(this.#trx);
    await this.#writeClockStep();
    if (events.length === 0 && responses.length === 0) return;
    // The envelopes are sent as one binary value that PostgreSQL splits, because `pg` would encode an array of them as hex.
    const envelopes = events.map(({ envelope }) => envelope);
    await sql`
      with appended as (
        insert into events (stream_id, position, time, size, envelope)
        select ${id}, position, time, size,
          substring(${Buffer.concat(envelopes)}::bytea from (sum(size) over (order by position) - size + 1)::integer for size)
        from unnest(
          ${events.map(({ event }) => event.position)}::bigint[],
          ${events.map(({ event }) => event.time?.getTime())}::bigint[],
          ${envelopes.map(({ length }) => length)}::integer[]
        ) as fresh (position, time, size)
      ), responded as (
        insert into requests (stream_id, key, fingerprint, response, time)
        select ${id}, * from unnest(
          ${responses.map(({ key }) => key)}::text[],
          ${responses.map(({ fingerprint }) => fingerprint)}::bytea[],
          ${responses.map(({ response }) => response)}::bytea[],
          ${responses.map(({ time }) => time)}::bigint[]
        )
      )
      update streams set head = ${this.#position}, head_time = ${this.#time} where id = ${id} ${DEFER}`.execute(
      this.#trx,
    );
  }

  async #writeClockStep(): Promise<void> {
    if (!this.#clockStep) return;
    const [{ position, from_time, time }, { id }] = [this.#clockStep, this.#setup.stream];
    this.#clockStep = undefined;
    await sql`
      with recorded as (
        insert into clock_steps (stream_id, position, from_time, time) values (${id}, ${position}, ${from_time}, ${time})
        on conflict (stream_id, position) do update set time = excluded.time
      )
      update streams set head_time = ${time} where id = ${id} ${DEFER}`.execute(this.#trx);
  }

  /** Raw SQL counts as a write, since only the query builder's `select` is known not to be one. */
  #beforeQuery({ query, forCache }: Statement): Statement[] {
    if (forCache) return [];
    if (query.kind !== "SelectQueryNode" || query.with) this.#directWrites += 1;
    return (this.#view.takeWrites?.() ?? []).map((write) => write.compile(this.#trx));
  }

  async #append(body: EventBody, cause: Cause, now: number): Promise<void> {
    const { service, stream } = this.#setup;
    this.#time = now;
    const envelope = Event.encode({
      id: randomUUID(),
      stream: `${service}.${stream.id}`,
      epoch: this.#epoch,
      position: ++this.#position,
      time: new Date(now),
      actor: cause.actor,
      request_id: cause.requestId,
      correlation_id: cause.correlationId,
      causation_id: cause.causationId,
      trace_context: cause.traceContext,
      type: eventType(body),
      repository: this.#repository,
      body_omitted: false,
      body,
    }).finish();
    // The view gets the decoded event, not the original object, so that a rebuild sees exactly the same data.
    const event = Event.decode(envelope);
    this.#events.push({ event, envelope });
    await this.#apply(event);
  }

  async #apply(event: Event): Promise<void> {
    await this.#view.apply(event);
    if (++this.#unwritten >= EVENTS_PER_WRITE) {
      await this.#flush();
      await this.#trx.executeQuery(SEND_DEFERRED);
    }
    // Applying an event to cached rows does no I/O.
    if (this.#unwritten > SHORT_COMMAND_EVENTS) await takeTurns();
  }
}
