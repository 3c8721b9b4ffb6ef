import { setTimeout as delay } from "node:timers/promises";
import { type Authenticator, connect, type NatsConnection, PermissionViolationError } from "@nats-io/transport-node";
import type { Logger } from "pino";
import {
  methodPath,
  type PartialRequestOf,
  type ResponseOf,
  type ServiceDefinition,
} from "../../contracts/service-definition.js";
import { endpointsOf, type Handlers } from "./call.js";
import { Caller, type CallOptions, unavailable } from "./caller.js";
import { connectionOptions } from "./connection-options.js";
import { Parts } from "./parts.js";
import { Responder } from "./responder.js";
import { CALL_PREFIX, inboxPrefix } from "./subjects.js";

/** Another service's methods, called over the bus. */
export type BusClient<Service extends ServiceDefinition> = {
  readonly [Name in keyof Service["methods"]]: (
    request: PartialRequestOf<Service["methods"][Name]>,
    options: CallOptions,
  ) => Promise<ResponseOf<Service["methods"][Name]>>;
};

const DRAIN_GRACE_MS = 10_000;
const CLOSE_TIMEOUT_MS = 2_000;

/** One service's connection to NATS. It reconnects indefinitely, and fails calls at once while disconnected. */
export class Bus {
  readonly #caller: Caller;
  readonly #responder: Responder;
  readonly #parts: Parts;
  readonly #reconnectListeners: (() => void)[] = [];
  readonly #forbiddenSubjects = new Set<string>();
  #connected = true;

  /** @param url One or more comma-separated addresses, such as `nats://user:password@host:4222`. */
  static async connect(service: string, url: string, logger: Logger, authenticator?: Authenticator): Promise<Bus> {
    const connection = await connect({
      ...connectionOptions(url),
      ...(authenticator && { authenticator }),
      name: `muster-${service}`,
      inboxPrefix: inboxPrefix(service),
      maxReconnectAttempts: -1,
      reconnectTimeWait: 250,
      pingInterval: 10_000,
      ignoreAuthErrorAbort: true,
      noAsyncTraces: true,
    });
    return new Bus(service, connection, logger);
  }

  private constructor(
    readonly service: string,
    readonly connection: NatsConnection,
    logger: Logger,
  ) {
    this.#parts = new Parts(connection, inboxPrefix(service));
    this.#caller = new Caller(connection, this.#parts, inboxPrefix(service));
    this.#responder = new Responder(connection, this.#parts, logger);
    void this.#watch(logger);
  }

  get connected(): boolean {
    return this.#connected;
  }

  /** Messages are lost while the connection is down, so a listener should check for what it has missed. */
  onReconnect(listener: () => void): void {
    this.#reconnectListeners.push(listener);
  }

  serve<Service extends ServiceDefinition>(definition: Service, handlers: Handlers<Service>): void {
    this.#responder.serve(this.service, endpointsOf(definition, handlers));
  }

  /** Calls a method with a request that is encoded already, as the gateway does. */
  async request(service: string, path: string, request: Uint8Array, options: CallOptions): Promise<Uint8Array> {
    if (!this.#connected) throw unavailable(service, "cannot be reached, because NATS is down");
    return this.#caller.request(service, path, request, options);
  }

  /**
   * @example
   * const intake = bus.client("tracker-projection", IntakeServiceDefinition);
   * const { issue } = await intake.fileDraft({ sentence }, call);
   */
  client<Service extends ServiceDefinition>(service: string, definition: Service): BusClient<Service> {
    const methods = Object.entries(definition.methods).map(([name, method]) => [
      name,
      async (request: unknown, options: CallOptions): Promise<unknown> => {
        const bytes = method.requestType.encode(method.requestType.fromPartial(request)).finish();
        return method.responseType.decode(await this.request(service, methodPath(definition, method), bytes, options));
      },
    ]);
    return Object.fromEntries(methods);
  }

  /** Stops accepting calls, and waits for the running ones. The service can still call others and publish. */
  async drain(): Promise<void> {
    // Draining a subscription waits for the server's answer, which cannot come while NATS is down.
    await Promise.race([this.#responder.drain(DRAIN_GRACE_MS), this.#timeout(DRAIN_GRACE_MS + CLOSE_TIMEOUT_MS)]);
    this.#responder.stop(unavailable(this.service, "is shutting down"));
  }

  async close(): Promise<void> {
    for (let waited = 0; this.#connected && this.#parts.pending > 0 && waited < CLOSE_TIMEOUT_MS; waited += 20) {
      await delay(20);
    }
    await Promise.race([this.connection.flush().catch(() => {}), this.#timeout(CLOSE_TIMEOUT_MS)]);
    await this.connection.close();
    this.#caller.failAll();
  }

  #timeout(ms: number): Promise<void> {
    return this.#connected ? delay(ms, undefined, { ref: false }) : Promise.resolve();
  }

  async #watch(logger: Logger): Promise<void> {
    for await (const status of this.connection.status()) {
      if (status.type === "disconnect") {
        this.#connected = false;
        this.#caller.failAll();
        // The callers have given up by now. A claim that kept waiting would be granted to a caller that is gone.
        this.#responder.abortAll();
        logger.warn("lost the connection to NATS");
      } else if (status.type === "reconnect") {
        this.#connected = true;
        logger.info("connected to NATS again");
        for (const listener of this.#reconnectListeners) listener();
      } else if (status.type === "error") {
        this.#handleError(status.error, logger);
      }
    }
    this.#connected = false;
  }

  #handleError(err: Error, logger: Logger): void {
    if (err instanceof PermissionViolationError && err.subject.startsWith(CALL_PREFIX)) {
      this.#caller.failForbidden(err.subject);
      // A NATS server that was set up for an earlier release refuses every call to a newer service. One line says that.
      if (this.#forbiddenSubjects.has(err.subject)) return;
      this.#forbiddenSubjects.add(err.subject);
    }
    logger.warn({ err }, "NATS reported an error");
  }
}
