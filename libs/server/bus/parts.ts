import { createInbox, type Msg, type MsgHdrs, type NatsConnection } from "@nats-io/transport-node";

const REST_HEADER = "Muster-Rest";
const SIZE_HEADER = "Muster-Size";
const HEADER_ROOM = 8 * 1024;
const PULL_TIMEOUT_MS = 30_000;

/** The most bytes that fit in one message beside its headers. */
export function payloadLimit(connection: NatsConnection): number {
  return (connection.info?.max_payload ?? 1024 * 1024) - HEADER_ROOM;
}

/**
 * Transfers payloads that are too large for one NATS message.
 *
 * The first part names a subject from which the receiver pulls the rest. That way all parts reach the same member of a
 * queue group, and a slow receiver is never flooded.
 */
export class Parts {
  readonly #connection: NatsConnection;
  readonly #inbox: string;
  readonly #held = new Map<string, { payload: Uint8Array; expiry: NodeJS.Timeout }>();
  #count = 0;

  constructor(connection: NatsConnection, inboxPrefix: string) {
    this.#inbox = createInbox(inboxPrefix);
    this.#connection = connection;
    connection.subscribe(`${this.#inbox}.*`, { callback: (error, message) => void (error || this.#sendPart(message)) });
  }

  /** How many payloads are still to be pulled. */
  get pending(): number {
    return this.#held.size;
  }

  /** Returns the first part. If there are more, it keeps them and writes their subject into `headers`. */
  split(payload: Uint8Array, headers: MsgHdrs): Uint8Array {
    const limit = payloadLimit(this.#connection);
    if (payload.length <= limit) return payload;
    const subject = `${this.#inbox}.${this.#count++}`;
    this.#held.set(subject, { payload, expiry: setTimeout(() => this.#held.delete(subject), PULL_TIMEOUT_MS).unref() });
    headers.set(REST_HEADER, subject);
    headers.set(SIZE_HEADER, String(payload.length));
    return payload.subarray(0, limit);
  }

  /** Frees the payload that `split` kept for these headers, once nobody will pull it. */
  drop(headers: MsgHdrs): void {
    const subject = headers.get(REST_HEADER);
    clearTimeout(this.#held.get(subject)?.expiry);
    this.#held.delete(subject);
  }

  /** Pulls any remaining parts, and returns the whole payload. */
  async join(first: Msg): Promise<Uint8Array> {
    const subject = first.headers?.get(REST_HEADER);
    if (!subject) return first.data;
    const payload = Buffer.allocUnsafe(Number(first.headers?.get(SIZE_HEADER)));
    payload.set(first.data);
    for (let offset = first.data.length; offset < payload.length; ) {
      const { data } = await this.#connection.request(subject, String(offset), { timeout: PULL_TIMEOUT_MS });
      if (data.length === 0) throw new Error("the sender no longer holds the rest of the message");
      payload.set(data, offset);
      offset += data.length;
    }
    return payload;
  }

  #sendPart(request: Msg): void {
    const held = this.#held.get(request.subject);
    if (!held) return void request.respond();
    const start = Number(request.string());
    const end = start + payloadLimit(this.#connection);
    request.respond(held.payload.subarray(start, end));
    if (end < held.payload.length) return void held.expiry.refresh();
    clearTimeout(held.expiry);
    this.#held.delete(request.subject);
  }
}
