import { setTimeout as delay } from "node:timers/promises";
import { SpanKind } from "@opentelemetry/api";
import { type Kysely, sql, type Transaction } from "kysely";
import { Event } from "../../contracts/index.js";
import { LogServiceDefinition } from "../../contracts/internal.js";
import { isUnavailable } from "../../contracts/refusal.js";
import type { BusClient } from "../bus/bus.js";
import { systemContext } from "../bus/call.js";
import { eventSubject, streamIdOfSubject } from "../bus/subjects.js";
import type { ServiceContext } from "../runtime/service.js";
import { DEFER } from "../sql/compiler.js";
import { gauge } from "../telemetry/metrics.js";
import { inSpansOfEvents, SERVICE_ATTRIBUTE } from "../telemetry/spans.js";
import { asLog } from "./event-store.js";
import { EVENTS_PER_PAGE } from "./read-log.js";

export interface FollowerOptions<Tables> {
  /** The follower's position in each stream is stored under this name. */
  readonly name: string;
  /** The service whose streams it follows. */
  readonly service: string;
  /** Receives each event once, in order. Its writes commit together with the follower's new position. */
  handle(trx: Transaction<Tables>, streamId: string, events: readonly Event[]): Promise<void>;
  /** Deletes the rows that `handle` wrote for a stream, before a rebuild. */
  clear(trx: Transaction<Tables>, streamId: string): Promise<void>;
}

/** Lets a burst of events be handled in one transaction. */
const DEBOUNCE_MS = 20;
/** Reading a stream costs as much as several writes, so a busy stream is read no more often than this. */
const MIN_INTERVAL_MS = 200;
const POLL_MS = 5_000;

const lag = gauge("muster_consumer_lag_events", "Events that a consumer has yet to handle.", ["service", "consumer"]);

/**
 * Keeps up with another service's events.
 *
 * A NATS message only signals that a stream has new events. They are then read from the owning service, starting at the
 * stored position, so duplicates, gaps and omitted bodies need no special handling.
 *
 * An event that cannot be handled stops only its own stream, and `muster status` shows that.
 */
export class Follower<Tables> {
  readonly #context: ServiceContext;
  readonly #db: Kysely<Tables>;
  readonly #options: FollowerOptions<Tables>;
  readonly #log: BusClient<typeof LogServiceDefinition>;
  readonly #passes = new Map<string, { last: Promise<void>; started: boolean }>();
  /** The streams that are being read, and whether each has had new events since its last read began. */
  readonly #moved = new Map<string, boolean>();

  constructor(context: ServiceContext, db: Kysely<Tables>, options: FollowerOptions<Tables>) {
    this.#context = context;
    this.#db = db;
    this.#options = options;
    this.#log = context.bus.client(options.service, LogServiceDefinition);
  }

  /** Follows until the service stops. */
  start(): void {
    const { bus, name } = this.#context;
    bus.connection.subscribe(eventSubject(this.#options.service, "*", "*"), {
      queue: `${name}-${this.#options.name}`,
      callback: (error, message) => void (error || this.#wake(streamIdOfSubject(message.subject))),
    });
    this.#context.every(POLL_MS, `follow ${this.#options.service}`, () => this.runOnce().catch(unlessUnavailable));
    const countBehind = async (): Promise<number> =>
      (await this.#behind()).reduce((sum, { events }) => sum + events, 0);
    this.#context.onStop(lag.watch({ service: name, consumer: this.#options.name }, countBehind));
    this.#context.onStop(() => Promise.allSettled([...this.#passes.values()].map(({ last }) => last)));
  }

  /** Catches up with every stream that is ahead. */
  async runOnce(): Promise<void> {
    for (const { id } of await this.#behind()) await this.catchUp(id).catch(() => {});
  }

  /** The streams that are ahead, and by how many events. */
  async #behind(): Promise<{ id: string; events: number }[]> {
    const followed = asLog(this.#db).selectFrom("followed_streams").where("follower", "=", this.#options.name);
    const total = sql<number>`coalesce(sum(position), 0)::bigint`.as("known_total");
    const known = await followed.select(total).executeTakeFirstOrThrow();
    const { streams } = await this.#log.listStreams(known, { context: systemContext() });
    if (streams.length === 0) return [];
    const rows = await followed.select(["stream_id", "position"]).execute();
    const reached = new Map(rows.map(({ stream_id, position }) => [stream_id, position]));
    return streams
      .map(({ id, position }) => ({ id, events: position - (reached.get(id) ?? 0) }))
      .filter(({ events }) => events > 0);
  }

  /** Resolves once every event that the stream held at the time of the call has been handled. */
  catchUp(streamId: string): Promise<void> {
    const previous = this.#passes.get(streamId);
    if (previous && !previous.started) return previous.last;
    const run = (): Promise<void> => {
      pass.started = true;
      return this.#readToEnd(streamId);
    };
    const pass = { started: false, last: (previous?.last ?? Promise.resolve()).then(run, run) };
    this.#passes.set(streamId, pass);
    return pass.last;
  }

  /** Deletes the follower's rows, and handles all events again: of one stream if it is given, and otherwise of all. */
  async rebuild(only?: string): Promise<void> {
    const { streams } = await this.#log.listStreams({}, { context: systemContext() });
    for (const { id } of streams.filter((stream) => only === undefined || stream.id === only)) {
      await this.#db.transaction().execute(async (trx) => {
        await this.#lockPosition(trx, id);
        await this.#options.clear(trx, id);
        await this.#storePosition(trx, id, 0);
      });
      await this.catchUp(id);
    }
  }

  async #wake(streamId: string): Promise<void> {
    const isAwake = this.#moved.has(streamId);
    this.#moved.set(streamId, true);
    if (isAwake) return;
    await delay(DEBOUNCE_MS);
    while (this.#moved.get(streamId) && !this.#context.closing.aborted) {
      this.#moved.set(streamId, false);
      // A failure has been reported by now, and the next poll tries again.
      await this.catchUp(streamId).catch(() => {});
      await delay(MIN_INTERVAL_MS, undefined, { ref: false });
    }
    this.#moved.delete(streamId);
  }

  async #readToEnd(streamId: string): Promise<void> {
    const { health, logger, closing } = this.#context;
    const key = `${this.#options.name} ${streamId}`;
    try {
      while (!closing.aborted && !(await this.#db.transaction().execute((trx) => this.#handlePage(trx, streamId))));
      health.resolve(key);
    } catch (err) {
      const problem = `"${this.#options.name}" is stuck on the stream ${this.#options.service}.${streamId}: the log has the cause.`;
      if (!isUnavailable(err) && health.report(key, problem)) logger.error({ err }, problem);
      throw err;
    }
  }

  /** Returns true at the end of the stream. */
  async #handlePage(trx: Transaction<Tables>, streamId: string): Promise<boolean> {
    const after = await this.#lockPosition(trx, streamId);
    const request = { stream_id: streamId, after, limit: EVENTS_PER_PAGE, accepts_envelopes: true };
    const { head, ...page } = await this.#log.readEvents(request, { context: systemContext() });
    // A replica of an earlier version sends `events`.
    const events = [...page.events, ...page.envelopes.map((envelope) => Event.decode(envelope))];
    if (events.length === 0) return true;
    const span = { kind: SpanKind.CONSUMER, attributes: { [SERVICE_ATTRIBUTE]: this.#context.name } };
    await inSpansOfEvents(`process ${this.#options.name}`, span, events, () =>
      this.#options.handle(trx, streamId, events),
    );
    await this.#storePosition(trx, streamId, after + events.length);
    return after + events.length >= head;
  }

  async #lockPosition(trx: Transaction<Tables>, streamId: string): Promise<number> {
    const { rows } = await sql<{ position: number }>`
      insert into followed_streams as followed values (${this.#options.name}, ${streamId}, 0)
      on conflict (follower, stream_id) do update set position = followed.position
      returning position`.execute(trx);
    return rows[0]?.position ?? 0;
  }

  async #storePosition(trx: Transaction<Tables>, streamId: string, position: number): Promise<void> {
    await asLog(trx)
      .updateTable("followed_streams")
      .set({ position })
      .where("follower", "=", this.#options.name)
      .where("stream_id", "=", streamId)
      .modifyEnd(DEFER)
      .execute();
  }
}

/** Ignores the error of a service that is down, because that service's own status reports it. */
export function unlessUnavailable(error: unknown): void {
  if (!isUnavailable(error)) throw error;
}
