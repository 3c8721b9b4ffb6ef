import { headers, type Msg, type NatsConnection, RequestError, type Subscription } from "@nats-io/transport-node";
import { propagation, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import type { Logger } from "pino";
import { BusReply, BusRequest, CallContext } from "../../contracts/internal.js";
import { Refusal } from "../../contracts/refusal.js";
import { timer } from "../telemetry/metrics.js";
import { SERVICE_ATTRIBUTE } from "../telemetry/spans.js";
import type { Endpoint } from "./call.js";
import { Capacity } from "./capacity.js";
import { toRefusal } from "./failure.js";
import type { Parts } from "./parts.js";
import { CALL_HEADER, WORKING_HEADER, WORKING_INTERVAL_MS } from "./protocol.js";
import { CANCEL, callSubject } from "./subjects.js";

interface RunningCall {
  readonly message: Msg;
  readonly abort: AbortController;
  readonly done: Promise<void>;
}

const tracer = trace.getTracer("muster");
const durations = timer("muster_handler_duration_seconds", "The time that a service's handler takes for a call.", [
  "service",
  "method",
]);

/** The server side of request and reply. A service's replicas form one queue group, and so share its calls. */
export class Responder {
  readonly #connection: NatsConnection;
  readonly #parts: Parts;
  readonly #logger: Logger;
  readonly #subscriptions: Subscription[] = [];
  readonly #running = new Map<string, RunningCall>();
  #capacity: Capacity | undefined;
  /** The refusal that every call gets once the service has begun to release its resources. */
  #stopped: Refusal | undefined;
  readonly #progressTimer = setInterval(() => this.#sendProgress(), WORKING_INTERVAL_MS).unref();

  constructor(connection: NatsConnection, parts: Parts, logger: Logger) {
    this.#connection = connection;
    this.#parts = parts;
    this.#logger = logger;
    connection.subscribe(CANCEL, {
      callback: (error, message) => void (error || this.#running.get(message.string())?.abort.abort()),
    });
  }

  serve(service: string, endpoints: ReadonlyMap<string, Endpoint>): void {
    this.#capacity ??= new Capacity(service);
    for (const [path, handler] of endpoints) {
      const endpoint = withLimitAndMetrics(handler, this.#capacity, { service, method: path });
      const subscription = this.#connection.subscribe(callSubject(service, path), {
        queue: service,
        callback: (error, message) => void (error || this.#accept(message, path, endpoint)),
      });
      this.#subscriptions.push(subscription);
    }
  }

  /** Stops accepting calls, waits up to `graceMs` for the running ones, and then aborts them. */
  async drain(graceMs: number): Promise<void> {
    const graceTimer = setTimeout(() => this.abortAll(), graceMs);
    await Promise.allSettled(this.#subscriptions.map((subscription) => subscription.drain()));
    await Promise.all([...this.#running.values()].map(({ done }) => done));
    clearTimeout(graceTimer);
    clearInterval(this.#progressTimer);
  }

  /**
   * Aborts the running calls and refuses new ones. A drain alone does not ensure that: it times out while NATS is down,
   * and more calls arrive once NATS is back.
   */
  stop(refusal: Refusal): void {
    this.#stopped = refusal;
    this.abortAll();
  }

  abortAll(): void {
    for (const { abort } of this.#running.values()) abort.abort();
  }

  #accept(message: Msg, path: string, endpoint: Endpoint): void {
    const id = message.headers?.get(CALL_HEADER);
    if (!id) return;
    const abort = new AbortController();
    const done = this.#answer(id, message, path, endpoint, abort)
      .catch((err: unknown) => this.#logger.warn({ err, method: path }, "a call could not be received or answered"))
      .finally(() => this.#running.delete(id));
    this.#running.set(id, { message, abort, done });
  }

  async #answer(id: string, message: Msg, path: string, endpoint: Endpoint, abort: AbortController): Promise<void> {
    const { request, context = CallContext.create() } = BusRequest.decode(await this.#parts.join(message));
    const deadline = context.timeout_ms > 0 ? setTimeout(() => abort.abort(), context.timeout_ms) : undefined;
    const parent = propagation.extract(ROOT_CONTEXT, context.trace_context);

    const outcome = await tracer.startActiveSpan(path, { kind: SpanKind.SERVER }, parent, async (span) => {
      try {
        if (this.#stopped) throw this.#stopped;
        return { $case: "response", value: await endpoint(request, { id, context, signal: abort.signal }) } as const;
      } catch (error) {
        const cause = error instanceof Refusal ? error : (this.#stopped ?? error);
        const { reason, message, metadata } = toRefusal(cause, this.#logger, path, context.correlation_id);
        span.setStatus({ code: SpanStatusCode.ERROR, message: reason });
        return { $case: "refusal", value: { reason, message, metadata } } as const;
      } finally {
        clearTimeout(deadline);
        span.end();
      }
    });
    const head = headers();
    head.set(CALL_HEADER, id);
    message.respond(this.#parts.split(BusReply.encode({ outcome }).finish(), head), { headers: head });
  }

  #sendProgress(): void {
    if (this.#connection.isClosed()) return;
    const head = headers();
    head.set(WORKING_HEADER, "true");
    for (const { message, abort } of this.#running.values()) {
      // This is sent as a request, so that NATS reports a dead caller. Otherwise a claim could be granted to nobody.
      this.#connection
        .request(message.reply ?? "", undefined, { headers: head, timeout: WORKING_INTERVAL_MS })
        .catch((error: unknown) => {
          if (error instanceof RequestError && error.isNoResponders()) abort.abort();
        });
    }
  }
}

/** Refuses calls over the concurrency limit, and times the others. */
function withLimitAndMetrics(
  endpoint: Endpoint,
  capacity: Capacity,
  labels: { service: string; method: string },
): Endpoint {
  return async (request, call) => {
    trace.getActiveSpan()?.setAttribute(SERVICE_ATTRIBUTE, labels.service);
    const release = capacity.take(call.context.lane);
    const startedAt = performance.now();
    try {
      return await endpoint(request, call);
    } finally {
      release();
      durations.stop(labels, startedAt);
    }
  };
}
