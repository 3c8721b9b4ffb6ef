import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { Event, WatchEventsRequest } from "../../../libs/contracts/index.js";
import { type CallContext, LogServiceDefinition, type StreamHead } from "../../../libs/contracts/internal.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { isOptionalService } from "../../../libs/domain/services/optional-services.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import type { IncomingCall } from "../../../libs/server/bus/call.js";
import { isAbsent } from "../../../libs/server/bus/caller.js";
import { retryOnMessage } from "../../../libs/server/bus/retry-on-message.js";
import { eventSubject } from "../../../libs/server/bus/subjects.js";
import { ACCOUNTS } from "../access/projection.js";
import type { AccessControl } from "../pipeline/access-control.js";
import { Cursor, type StreamPosition } from "./cursor.js";
import { type Batch, mergeBatches, type Page } from "./merge.js";
import { MAX_PLAIN_STREAMS, readCursor, writeCursor } from "./packed-cursor.js";
import type { Numbering } from "./stream-numbers.js";

export interface FeedContext {
  readonly bus: Bus;
  readonly access: AccessControl;
  readonly peers: readonly string[];
  readonly numbers: Numbering;
}

/** A cursor that is a plain number is a position in this service's stream. */
const TRACKER = "tracker-projection";

/** Limits the memory that one page needs. Any further streams are read for later pages. */
const STREAMS_PER_PAGE = 16;

/** Reads the services' event logs for one caller. NATS only signals new events, which come from their services. */
export class EventFeed {
  #context: CallContext;
  #cursor = new Cursor();
  /** Each service's heads as they were last read, and what the caller could see then. */
  readonly #heads = new Map<string, { visible: CallContext["visible"]; streams: StreamHead[] }>();

  static async open(gateway: FeedContext, request: WatchEventsRequest, call: IncomingCall): Promise<EventFeed> {
    const feed = new EventFeed(gateway, chooseServices(request.services, gateway.peers), request.services, call);
    await feed.#seek(request.cursor.trim());
    return feed;
  }

  private constructor(
    private readonly gateway: FeedContext,
    private readonly services: readonly string[],
    private readonly askedByName: readonly string[],
    private readonly call: IncomingCall,
  ) {
    this.#context = call.context;
    // A page's reads run in parallel, and each listens to the signal.
    setMaxListeners(0, call.signal);
  }

  /** The cursor that resumes after the last event returned. */
  get cursor(): string {
    return writeCursor(this.#cursor, this.gateway.numbers);
  }

  /** Returns the next events. If there are none, it waits up to `waitMs` for some. */
  async takePage(limit: number, waitMs: number): Promise<{ events: Event[]; truncated: boolean }> {
    const { entries, truncated } = await this.#awaitPage(limit, waitMs);
    for (const { place } of entries) this.#cursor.advance(place);
    return { events: entries.map(({ event }) => event), truncated };
  }

  /** Yields events until the call ends. */
  async *follow(pageSize: number): AsyncGenerator<Event> {
    for (;;) {
      const { entries } = await this.#awaitPage(pageSize, Number.POSITIVE_INFINITY);
      for (const { event, place } of entries) {
        // A slow reader can take long over a page. If its access changes meanwhile, the rest of the page is read again.
        const current = await this.gateway.access.refresh(this.#context);
        if (!isDeepStrictEqual(current.visible, this.#context.visible)) break;
        this.#cursor.advance(place);
        yield event;
      }
    }
  }

  async #seek(cursor: string): Promise<void> {
    const position = this.#context.repository && /^\d+$/.test(cursor) ? Number(cursor) : undefined;
    if (cursor !== "now" && position === undefined) {
      if (cursor !== "") this.#cursor = await readCursor(cursor, this.gateway.numbers);
      return;
    }
    const heads = await this.#readHeads();
    for (const head of heads) this.#cursor.advance(head);
    if (position === undefined) return;
    const tracker = heads.find(({ service }) => service === TRACKER);
    if (position > (tracker?.position ?? 0)) {
      const message = `The tracker's events have not reached position ${quote(cursor)}: give an earlier one, or "now".`;
      throw new Refusal("ref_not_found", message, { field: "cursor" });
    }
    if (tracker) this.#cursor.advance({ ...tracker, position });
  }

  async #awaitPage(limit: number, waitMs: number): Promise<Page> {
    const subject = eventSubject("*", this.#context.repository?.id ?? "*", "*");
    const page = await retryOnMessage(this.gateway.bus, { subject, waitMs, signal: this.call.signal }, async (last) => {
      const found = await this.#readPage(limit);
      return last || found.entries.length > 0 ? found : undefined;
    });
    if (!page) throw this.call.signal.reason;
    return page;
  }

  async #readPage(limit: number): Promise<Page> {
    this.#context = await this.gateway.access.refresh(this.#context);
    const behind = this.#cursor.behind(await this.#readHeads());
    const batches = await Promise.all(behind.slice(0, STREAMS_PER_PAGE).map((from) => this.#readBatch(from, limit)));
    const { entries, truncated } = mergeBatches(batches, limit);
    return { entries, truncated: truncated || behind.length > batches.length };
  }

  async #readBatch(from: StreamPosition, limit: number): Promise<Batch> {
    const log = this.gateway.bus.client(from.service, LogServiceDefinition);
    const request = { stream_id: from.id, after: from.position, limit };
    const { events, head } = await log.readEvents(request, {
      context: contextFor(from.service, this.#context),
      signal: this.call.signal,
    });
    return { from, events, more: from.position + events.length < head };
  }

  async #readHeads(): Promise<StreamPosition[]> {
    const { repository, admin } = this.#context;
    // Without `visible`, a service lists only the stream of the repository that the call names.
    const context = repository ? { ...this.#context, visible: undefined } : this.#context;
    const heads = this.services.map(async (service) => {
      const log = this.gateway.bus.client(service, LogServiceDefinition);
      const last = this.#heads.get(service);
      const known = last && isDeepStrictEqual(last.visible, context.visible) ? last.streams : undefined;
      const known_total = known?.reduce((sum, { position }) => sum + position, 0);
      const listed = await log.listStreams(
        { known_total },
        { context: contextFor(service, context), signal: this.call.signal },
      );
      this.#cursor.requireEpoch(service, listed.epoch);
      const streams = known && listed.unchanged ? known : listed.streams;
      this.#heads.set(service, { visible: context.visible, streams });
      return streams.filter(({ id }) => admin || id !== ACCOUNTS.id).map((head) => ({ service, ...head }));
    });
    const all = (await Promise.all(heads.map((head) => head.catch((error) => this.#skipAbsent(error))))).flat();
    if (all.length > MAX_PLAIN_STREAMS) await this.gateway.numbers.assign(all.map(({ id }) => id));
    return all;
  }

  /** The cursor keeps its positions in a service that is skipped, so those events only come later. */
  #skipAbsent(error: unknown): never[] {
    const service = isAbsent(error) ? error.metadata.service : undefined;
    if (service && isOptionalService(service) && !this.askedByName.includes(service)) return [];
    throw error;
  }
}

/** An administrator still reads the gateway's events of a deleted repository, which say who deleted it. */
function contextFor(service: string, context: CallContext): CallContext {
  if (service !== "gateway" || !context.admin || !context.visible) return context;
  return { ...context, visible: { ...context.visible, deleted_ids: [] } };
}

function chooseServices(asked: readonly string[], peers: readonly string[]): readonly string[] {
  const unknown = asked.find((name) => !peers.includes(name));
  if (unknown !== undefined)
    throw invalidArgument("services", `There is no service ${quote(unknown)}: use any of ${peers.join(", ")}.`);
  return asked.length === 0 ? peers : peers.filter((name) => asked.includes(name));
}
