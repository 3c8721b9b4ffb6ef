import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Event, WatchEventsRequest } from "../../../libs/contracts/index.js";
import { type CallContext, LogServiceDefinition } from "../../../libs/contracts/internal.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import type { IncomingCall } from "../../../libs/server/bus/call.js";
import { retryOnMessage } from "../../../libs/server/bus/retry-on-message.js";
import { eventSubject } from "../../../libs/server/bus/subjects.js";
import { ACCOUNTS } from "../access/projection.js";
import type { Gate } from "../pipeline/gate.js";
import { Cursor, type Place } from "./cursor.js";
import { mergeRuns, type Page, type Run } from "./merge.js";

export interface FeedSources {
  readonly bus: Bus;
  readonly gate: Gate;
  readonly peers: readonly string[];
}

/** The service whose positions are refs, which people know as plain numbers. */
const TRACKER = "tracker-projection";

/** Bounds the memory of one read. Further streams take their turn in later pages. */
const STREAMS_PER_PAGE = 16;

/** One caller's way through the services' logs. NATS only says when to look: events come whole, from their owners. */
export class Feed {
  readonly #sources: FeedSources;
  readonly #services: readonly string[];
  readonly #signal: AbortSignal;
  #context: CallContext;
  #cursor = new Cursor();

  static async open(sources: FeedSources, request: WatchEventsRequest, call: IncomingCall): Promise<Feed> {
    const feed = new Feed(sources, chooseServices(request.services, sources.peers), call);
    await feed.#seek(request.cursor.trim());
    return feed;
  }

  private constructor(sources: FeedSources, services: readonly string[], { context, signal }: IncomingCall) {
    this.#sources = sources;
    this.#services = services;
    this.#context = context;
    this.#signal = signal;
    // Each of a page's reads listens to it.
    setMaxListeners(0, signal);
  }

  /** Resumes after the last event that was taken. */
  get cursor(): string {
    return this.#cursor.toString();
  }

  /** Takes the next events, and waits up to `waitMs` if there are none. */
  async takePage(limit: number, waitMs: number): Promise<{ events: Event[]; truncated: boolean }> {
    const { entries, truncated } = await this.#awaitPage(limit, waitMs);
    for (const { place } of entries) this.#cursor.advance(place);
    return { events: entries.map(({ event }) => event), truncated };
  }

  /** Takes events one by one, until the call ends. */
  async *follow(pageSize: number): AsyncGenerator<Event> {
    for (;;) {
      const { entries } = await this.#awaitPage(pageSize, Number.POSITIVE_INFINITY);
      for (const { event, place } of entries) {
        // A slow reader can hold a page for long, and what it may see can change meanwhile.
        const present = await this.#sources.gate.refresh(this.#context);
        if (!isDeepStrictEqual(present.visible, this.#context.visible)) break;
        this.#cursor.advance(place);
        yield event;
      }
    }
  }

  async #seek(cursor: string): Promise<void> {
    const position = this.#context.repository && /^\d+$/.test(cursor) ? Number(cursor) : undefined;
    if (cursor !== "now" && position === undefined) {
      if (cursor !== "") this.#cursor = Cursor.parse(cursor);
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
    const page = await retryOnMessage(this.#sources.bus, { subject, waitMs, signal: this.#signal }, async (last) => {
      const found = await this.#readPage(limit);
      return last || found.entries.length > 0 ? found : undefined;
    });
    if (!page) throw this.#signal.reason;
    return page;
  }

  async #readPage(limit: number): Promise<Page> {
    this.#context = await this.#sources.gate.refresh(this.#context);
    const behind = this.#cursor.behind(await this.#readHeads());
    const runs = await Promise.all(behind.slice(0, STREAMS_PER_PAGE).map((from) => this.#readRun(from, limit)));
    const { entries, truncated } = mergeRuns(runs, limit);
    return { entries, truncated: truncated || behind.length > runs.length };
  }

  async #readRun(from: Place, limit: number): Promise<Run> {
    const { events, head } = await this.#sources.bus
      .client(from.service, LogServiceDefinition)
      .readEvents(
        { stream_id: from.id, after: from.position, limit },
        { context: this.#context, signal: this.#signal },
      );
    return { from, events, more: from.position + events.length < head };
  }

  async #readHeads(): Promise<Place[]> {
    const { repository, admin } = this.#context;
    // With nothing else visible, a service lists the named repository's stream alone.
    const context = repository ? { ...this.#context, visible: undefined } : this.#context;
    const heads = this.#services.map(async (service) => {
      const log = this.#sources.bus.client(service, LogServiceDefinition);
      const { epoch, streams } = await log.listStreams({}, { context, signal: this.#signal });
      this.#cursor.requireEpoch(service, epoch);
      return streams.filter(({ id }) => admin || id !== ACCOUNTS.id).map((head) => ({ service, ...head }));
    });
    return (await Promise.all(heads)).flat();
  }
}

function chooseServices(asked: readonly string[], peers: readonly string[]): readonly string[] {
  const unknown = asked.find((name) => !peers.includes(name));
  if (unknown !== undefined) {
    const message = `There is no service ${quote(unknown)}: use any of ${peers.join(", ")}.`;
    throw new Refusal("invalid_argument", message, { field: "services" });
  }
  return asked.length === 0 ? peers : peers.filter((name) => asked.includes(name));
}
