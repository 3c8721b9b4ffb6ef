import { randomUUID } from "node:crypto";
import { createInbox, headers, type Msg, type NatsConnection } from "@nats-io/transport-node";
import { propagation, context as traceContext } from "@opentelemetry/api";
import { BusReply, BusRequest, type CallContext } from "../../contracts/internal.js";
import { isReason, Refusal } from "../../contracts/refusal.js";
import type { Parts } from "./parts.js";
import { CALL_HEADER, SILENCE_LIMIT_MS, WORKING_HEADER } from "./protocol.js";
import { CANCEL, callSubject } from "./subjects.js";

/** The identity and the deadline for a call. A handler can pass on its own `Call`. */
export interface CallOptions {
  readonly context: CallContext;
  readonly signal?: AbortSignal;
}

interface Waiter {
  readonly subject: string;
  receive(message: Msg): void;
  fail(problem: string, cause?: unknown): void;
}

const NO_RESPONDERS = 503;

/** The cause of a call's failure if NATS had nobody to give it to. */
class NotDelivered extends Error {}
class Forbidden extends NotDelivered {}

/** The client side of request and reply. */
export class Caller {
  readonly #connection: NatsConnection;
  readonly #parts: Parts;
  readonly #inbox: string;
  readonly #waiters = new Map<string, Waiter>();

  constructor(connection: NatsConnection, parts: Parts, inboxPrefix: string) {
    this.#inbox = createInbox(inboxPrefix);
    this.#connection = connection;
    this.#parts = parts;
    connection.subscribe(`${this.#inbox}.*`, {
      callback: (error, message) => void (error || this.#receive(message)),
    });
  }

  /** Returns the response's bytes, or throws the responder's `Refusal`. Any transport failure is `unavailable`. */
  async request(service: string, path: string, request: Uint8Array, options: CallOptions): Promise<Uint8Array> {
    const context: CallContext = { ...options.context, trace_context: { ...options.context.trace_context } };
    propagation.inject(traceContext.active(), context.trace_context);
    const payload = BusRequest.encode({ context, request }).finish();
    const first = await this.#exchange(service, callSubject(service, path), payload, options);
    const whole = await this.#parts.join(first).catch((cause: unknown) => {
      throw unavailable(service, "stopped in the middle of its answer", cause);
    });

    const { outcome } = BusReply.decode(whole);
    if (outcome?.$case !== "refusal") return outcome?.value ?? new Uint8Array();
    const { reason, message, metadata } = outcome.value;
    throw new Refusal(isReason(reason) ? reason : "internal", message, metadata);
  }

  /** Fails every pending call, because its reply may have been lost. */
  failAll(): void {
    for (const waiter of this.#waiters.values()) waiter.fail("was cut off, because the connection to NATS broke");
  }

  /** Fails the pending calls that NATS has refused to pass on. It sends no reply to those, so they would time out. */
  failForbidden(subject: string): void {
    for (const waiter of this.#waiters.values()) {
      if (waiter.subject === subject)
        waiter.fail("is not among those that NATS lets its caller reach", new Forbidden());
    }
  }

  #receive(message: Msg): void {
    const waiter = this.#waiters.get(message.subject);
    if (waiter) waiter.receive(message);
    // The call was abandoned while the connection was down, so its responder has yet to get the cancellation.
    else if (message.headers?.has(WORKING_HEADER)) this.#connection.publish(CANCEL, message.subject.split(".").at(-1));
  }

  #exchange(service: string, subject: string, payload: Uint8Array, { context, signal }: CallOptions): Promise<Msg> {
    return new Promise((resolve, reject) => {
      const id = randomUUID();
      const reply = `${this.#inbox}.${id}`;
      const head = headers();
      const finish = (): void => {
        this.#parts.drop(head);
        this.#waiters.delete(reply);
        clearTimeout(silence);
        clearTimeout(deadline);
        signal?.removeEventListener("abort", onAbort);
      };
      const fail = (problem: string, cause?: unknown): void => {
        finish();
        reject(unavailable(service, problem, cause));
      };
      const cancel = (problem: string): void => {
        fail(problem);
        if (!this.#connection.isClosed() && !this.#connection.isDraining()) this.#connection.publish(CANCEL, id);
      };
      const onAbort = (): void => cancel("had not answered when the call was ended");
      const silence = setTimeout(cancel, SILENCE_LIMIT_MS, "stopped answering");
      const deadline =
        context.timeout_ms > 0 ? setTimeout(cancel, context.timeout_ms, "did not answer in time") : undefined;
      if (signal?.aborted) return fail("was not asked, because the call had ended");
      signal?.addEventListener("abort", onAbort);

      this.#waiters.set(reply, {
        subject,
        fail,
        receive: (message) => {
          if (message.headers?.code === NO_RESPONDERS) return fail("is not running", new NotDelivered());
          if (message.headers?.has(WORKING_HEADER)) return void silence.refresh();
          finish();
          resolve(message);
        },
      });
      try {
        head.set(CALL_HEADER, id);
        this.#connection.publish(subject, this.#parts.split(payload, head), { reply, headers: head });
      } catch (cause) {
        fail("cannot be reached", cause);
      }
    });
  }
}

/** Whether a call found no such service on the bus, as opposed to one that is slow or failing. */
export function isAbsent(error: unknown): error is Refusal {
  return error instanceof Refusal && error.cause instanceof NotDelivered;
}

/** Whether NATS does not let this service make the call. Then it says nothing about the other service. */
export function isForbidden(error: unknown): boolean {
  return error instanceof Refusal && error.cause instanceof Forbidden;
}

export function unavailable(service: string, problem: string, cause?: unknown): Refusal {
  const message = `The ${service} service ${problem}: try again, and see "muster status" if it lasts.`;
  return new Refusal("unavailable", message, { service }, { cause });
}
