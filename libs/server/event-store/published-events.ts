import {
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstream,
  jetstreamManager,
} from "@nats-io/jetstream";
import { headers, TimeoutError } from "@nats-io/transport-node";
import { SpanKind } from "@opentelemetry/api";
import { Event } from "../../contracts/index.js";
import type { Bus } from "../bus/bus.js";
import { payloadLimit } from "../bus/parts.js";
import { EVENT_STREAM, eventSubject, streamIdOfSubject } from "../bus/subjects.js";
import { inSpansOfEvents, SERVICE_ATTRIBUTE } from "../telemetry/spans.js";
import { ensureEventStream, type StreamSettings } from "./ensure-event-stream.js";
import type { StoredEvent } from "./read-log.js";

/** JetStream's codes for a cluster that has no leader, and for a stream whose servers are all down. */
const TRANSIENT_CODES: readonly number[] = [10008, 10118];

/** Whether a request failed because the NATS cluster is recovering from the loss of a server. Most requests then time out. */
export function isElecting(error: unknown): boolean {
  return error instanceof TimeoutError || (error instanceof JetStreamApiError && TRANSIENT_CODES.includes(error.code));
}

/** One service's events as JetStream holds them: a copy, which may be behind or have been lost. */
export class PublishedEvents {
  readonly #bus: Bus;
  readonly #client: JetStreamClient;
  readonly #settings: StreamSettings;

  /** @param settings They are used if the JetStream stream has to be created. */
  constructor(bus: Bus, settings: StreamSettings = {}) {
    this.#settings = settings;
    this.#bus = bus;
    this.#client = jetstream(bus.connection);
  }

  /** How many messages JetStream holds of each stream. Creates the JetStream stream if it is missing. */
  async count(): Promise<Map<string, number>> {
    const { streams } = await this.#manager();
    const counts = new Map<string, number>();
    const { state } = await ensureEventStream(streams, this.#settings);
    if (state.messages === 0) return counts;
    const info = await streams.info(EVENT_STREAM, { subjects_filter: eventSubject(this.#bus.service, "*", "*") });
    for (const [subject, count] of Object.entries(info.state.subjects ?? {})) {
      const id = streamIdOfSubject(subject);
      counts.set(id, (counts.get(id) ?? 0) + count);
    }
    return counts;
  }

  /** What JetStream's limits have discarded. Every message before `firstSequence` is gone. */
  async retention(): Promise<{ firstSequence: number; hasDiscarded: boolean }> {
    const { state, config } = await (await this.#manager()).streams.info(EVENT_STREAM);
    // A limit for each subject discards messages from the middle, and can leave the first one.
    return { firstSequence: state.first_seq, hasDiscarded: state.first_seq > 1 || config.max_msgs_per_subject > 0 };
  }

  /** Call `count` first after a connect: this can crash a server that is still creating the JetStream stream. */
  async last(streamId: string): Promise<{ event: Event; sequence: number } | undefined> {
    const { streams } = await this.#manager();
    const subject = eventSubject(this.#bus.service, streamId, "*");
    const message = await streams.getMessage(EVENT_STREAM, { last_by_subj: subject });
    return message ? { event: Event.decode(message.data), sequence: message.seq } : undefined;
  }

  /** Sends the events on one connection, which keeps their order, and waits until all are stored. Returns the last sequence number. */
  async publish(streamId: string, events: readonly StoredEvent[]): Promise<number> {
    // The NATS client would buffer the events for its next connection, whose server may have lost the earlier events.
    if (!this.#bus.connected) throw new Error("NATS is down");
    const limit = payloadLimit(this.#bus.connection);
    const sent = events.map(({ event, envelope }) => {
      const head = headers();
      if (event.repository) head.set("Muster-Repository", event.repository);
      for (const [name, value] of Object.entries(event.trace_context)) head.set(name, value);
      const payload =
        envelope.length <= limit ? envelope : Event.encode({ ...event, body: undefined, body_omitted: true }).finish();
      return this.#client.publish(eventSubject(this.#bus.service, streamId, event.type), payload, {
        msgID: `${event.stream}:${event.epoch}:${event.position}`,
        headers: head,
      });
    });
    const attributes = { [SERVICE_ATTRIBUTE]: this.#bus.service, "messaging.system": "nats" };
    const traced = events.map(({ event }) => event);
    const acks = await inSpansOfEvents("publish events", { kind: SpanKind.PRODUCER, attributes }, traced, () =>
      Promise.all(sent),
    );
    return acks.at(-1)?.seq ?? 0;
  }

  #manager(): Promise<JetStreamManager> {
    return jetstreamManager(this.#bus.connection, { checkAPI: false });
  }
}
