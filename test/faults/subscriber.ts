import { setTimeout as delay } from "node:timers/promises";
import { DeliverPolicy, jetstream, type Stream } from "@nats-io/jetstream";
import { connect, type NatsConnection } from "@nats-io/transport-node";
import { Event } from "../../libs/contracts/index.js";
import { EVENT_STREAM } from "../../libs/server/bus/subjects.js";
import type { Servers } from "../support/servers.js";
import type { Delivery } from "./history.js";

/** Reads JetStream with the subscriber's credentials, and writes down every message, repeats included. */
export class Subscriber {
  readonly readings: Delivery[][] = [[]];
  readonly #reading: Promise<void>;
  #last: { seq: number; time: string } | undefined;
  #connection: NatsConnection | undefined;
  #stopped = false;

  constructor(credentials: Servers["subscriber"]) {
    this.#reading = this.#keepReading(credentials);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#connection?.close();
    await this.#reading;
  }

  async #keepReading({ nats_url, nats_user, nats_password }: Servers["subscriber"]): Promise<void> {
    while (!this.#stopped) {
      try {
        this.#connection = await connect({ servers: nats_url, user: nats_user, pass: nats_password, reconnect: false });
        if (!this.#stopped) await this.#read(this.#connection);
      } catch {
        // NATS is down, or has no stream yet. If that lasts, the checker finds the events undelivered.
      }
      await this.#connection?.close();
      await delay(100);
    }
  }

  async #read(connection: NatsConnection): Promise<void> {
    const stream = await jetstream(connection).streams.get(EVENT_STREAM);
    if (await this.#hasLostMessages(stream)) {
      this.#last = undefined;
      this.readings.push([]);
    }
    const start = { deliver_policy: DeliverPolicy.StartSequence, opt_start_seq: (this.#last?.seq ?? 0) + 1 };
    const messages = await (await stream.getConsumer(start)).consume({
      callback: ({ data, seq, time }) => {
        const { id, stream, position } = Event.decode(data);
        this.readings.at(-1)?.push({ id, stream, position });
        this.#last = { seq, time: time.toISOString() };
      },
    });
    await connection.closed();
    messages.stop();
  }

  /** JetStream uses sequence numbers again after a loss, but not with the same time of storing. */
  async #hasLostMessages(stream: Stream): Promise<boolean> {
    if (!this.#last) return false;
    const stored = await stream.getMessage({ seq: this.#last.seq });
    return !stored || Math.abs(stored.time.getTime() - Date.parse(this.#last.time)) > 1;
  }
}
