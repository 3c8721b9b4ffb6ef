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
import { ensureEventStream } from "./ensure-event-stream.js";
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
  readonly #replicas: number;

  /** @param replicas How many servers of a cluster keep the JetStream stream, if it has to be created. */
  constructor(bus: Bus, replicas = 1) {
    this.#replicas = replicas;
    this.#bus = bus;
    this.#client = jetstream(bus.connection);
  }

  /** How many messages JetStream holds of each stream. Creates the JetStream stream if it is missing. */
  async count(): Promise<Map<string, number>> {
    const { streams } = await this.#manager();
    const counts = new Map<string, number>();
    const { state } = await ensureEventStream(streams, this.#replicas);
    if (state.messages === 0) return counts;
    const info = await streams.info(EVENT_STREAM, { subjects_filter: eventSubject(this.#bus.service, "*", "*") });
    for (const [subject, count] of Object.entries(info.state.subjects ?? {})) {
      const id = streamIdOfSubject(subject);
      counts.set(id, (counts.get(id) ?? 0) + count);
    }
    return counts;
  }

  /** Call `count` first after a connect: this can crash a server that is still creating the JetStream stream. */
  async last(streamId: string): Promise<Event | undefined> {
    const { streams } = await this.#manager();
    const subject = eventSubject(this.#bus.service, streamId, "*");
    const message = await streams.getMessage(EVENT_STREAM, { last_by_subj: subject });
    return message ? Event.decode(message.data) : undefined;
  }

  /** Sends the events on one connection, which keeps their order, and waits until all are stored. */
  async publish(streamId: string, events: readonly StoredEvent[]): Promise<void> {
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
    await inSpansOfEvents("publish events", { kind: SpanKind.PRODUCER, attributes }, traced, () => Promise.all(sent));
  }

  #manager(): Promise<JetStreamManager> {
    return jetstreamManager(this.#bus.connection, { checkAPI: false });
  }
}
