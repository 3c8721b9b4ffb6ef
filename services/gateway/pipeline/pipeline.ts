import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import { type CallContext, Lane } from "../../../libs/contracts/internal.js";
import type { JsonObject } from "../../../libs/contracts/json-text.js";
import { METHODS, type Method } from "../../../libs/contracts/methods.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import type { Endpoint, IncomingCall } from "../../../libs/server/bus/call.js";
import { toRefusal } from "../../../libs/server/bus/failure.js";
import { type Caller, isAdmin, requireScope } from "../access/rights.js";
import { type Admission, laneOf } from "./admission.js";
import { countRefusal, timeCall } from "./call-metrics.js";
import { actorLabel, type Credentials, validTraceContext } from "./credentials.js";
import type { Gate } from "./gate.js";
import { bytesToJson } from "./message-json.js";
import { jsonPayload, MAX_REQUEST_BYTES, type Payload, requestTooLarge } from "./payload.js";
import { RunningCalls } from "./running-calls.js";
import { inSpan } from "./span.js";

export type { Credentials } from "./credentials.js";

export interface CallOptions {
  /** Fires when the client has hung up. */
  readonly signal?: AbortSignal | undefined;
  /** What is left of the client's own deadline. */
  readonly timeoutMs?: number | undefined;
}

/** Sends one message of a stream, and resolves when the client has room for the next. */
export type Send = (response: Uint8Array, signal: AbortSignal) => Promise<void>;

export type StreamEndpoint = (request: Uint8Array, call: IncomingCall) => AsyncIterable<Uint8Array>;

/** The methods that the gateway answers itself, by path. */
export interface OwnEndpoints {
  readonly unary: ReadonlyMap<string, Endpoint>;
  readonly streams: ReadonlyMap<string, StreamEndpoint>;
}

const USUAL_TIMEOUT_MS = 30_000;
/** A longer timer would fire at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export function unaryMethod(path: string): Method {
  const method = METHODS.get(path);
  if (!method) throw new Refusal("not_found", `There is no method ${quote(path)}: see Muster's proto files.`);
  if (!method.streaming) return method;
  throw new Refusal("invalid_argument", `${path} is a stream: call it over gRPC.`);
}

/**
 * The one way in, for every surface: authenticate, resolve the repository, authorize, forward.
 * All that it knows of a method comes from `proto/`. Whatever it throws is a `Refusal`.
 */
export class Pipeline {
  readonly #gate: Gate;
  readonly #admission: Admission;
  readonly #bus: Bus;
  readonly #own: OwnEndpoints;
  readonly #logger: Logger;
  readonly #running = new RunningCalls();

  constructor(gate: Gate, admission: Admission, bus: Bus, own: OwnEndpoints, logger: Logger) {
    this.#gate = gate;
    this.#admission = admission;
    this.#bus = bus;
    this.#own = own;
    this.#logger = logger;
  }

  /**
   * For a surface that turns strangers away before it reads their request. Given the method, it also turns away a
   * call that is over its rate or finds no room. Each call is checked again.
   */
  async authenticate({ token }: Credentials, method?: Method): Promise<Caller> {
    const lane = method ? laneOf(method) : Lane.LANE_UNSPECIFIED;
    let leave: (() => void) | undefined;
    try {
      leave = this.#admission.calls.take(lane);
      const caller = await this.#gate.authenticate(token);
      if (method) this.#admission.checkRate(caller, lane);
      return caller;
    } catch (error) {
      throw countRefusal(method, toRefusal(error, this.#logger, "authenticate", randomUUID()));
    } finally {
      leave?.();
    }
  }

  /**
   * @example
   * await pipeline.callJson("muster.v1.TrackerService/GetIssue", { owner, name, id }, { token }, { signal });
   */
  async callJson(path: string, json: unknown, credentials: Credentials, options?: CallOptions): Promise<JsonObject> {
    const method = unaryMethod(path);
    const payload = jsonPayload(method, () => json);
    return bytesToJson(method.descriptor.output, await this.call(method, payload, credentials, options));
  }

  call(method: Method, payload: Payload, credentials: Credentials, options: CallOptions = {}): Promise<Uint8Array> {
    const { path, servedBy } = method;
    const forward: Endpoint =
      this.#own.unary.get(path) ?? ((request, call) => this.#bus.request(servedBy, path, request, call));
    return inSpan(path, credentials, () => this.#run(method, payload, credentials, options, forward));
  }

  stream(method: Method, payload: Payload, credentials: Credentials, options: CallOptions, send: Send): Promise<void> {
    const forward = async (request: Uint8Array, call: IncomingCall): Promise<void> => {
      const own = this.#own.streams.get(method.path);
      if (!own) throw new Error(`${method.path} is a stream, and the bus carries none`);
      for await (const response of own(request, call)) await send(response, call.signal);
    };
    return inSpan(method.path, credentials, () => this.#run(method, payload, credentials, options, forward));
  }

  drain(): Promise<void> {
    return this.#running.drain();
  }

  async #run<Result>(
    method: Method,
    payload: Payload,
    credentials: Credentials,
    { signal, timeoutMs }: CallOptions,
    forward: (request: Uint8Array, call: IncomingCall) => Promise<Result>,
  ): Promise<Result> {
    const id = randomUUID();
    const abort = new AbortController();
    const hangUp = (): void => abort.abort();
    const [lane, startedAt, reservation] = [laneOf(method), performance.now(), this.#admission.bytes.reserve()];
    let leave: (() => void) | undefined;
    let endWatch: (() => void) | undefined;
    let deadline: NodeJS.Timeout | undefined;
    try {
      leave = this.#admission.calls.take(lane);
      this.#running.add(abort, method);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", hangUp);

      const caller = await this.#gate.authenticate(credentials.token);
      this.#admission.spendRate(caller, lane);
      const rule = requireScope(caller, method.rule);
      const context: CallContext = {
        repository: await this.#gate.authorize(caller, rule, payload.repository),
        actor: { account: caller.account.name, label: actorLabel(credentials) },
        admin: isAdmin(caller),
        visible: caller.visible,
        token_id: caller.token.id,
        correlation_id: id,
        trace_context: validTraceContext(credentials),
        timeout_ms: chooseTimeout(timeoutMs, rule.long_running),
        lane,
      };
      const request = payload.bytes();
      if (request.length > MAX_REQUEST_BYTES) throw requestTooLarge();
      reservation.growTo(request.length);

      if (rule.long_running) endWatch = this.#gate.watch(context, rule.role, (error) => abort.abort(error));
      // The bus keeps the time of the calls that it carries.
      if (method.servedBy === this.#bus.service && context.timeout_ms)
        deadline = setTimeout(hangUp, context.timeout_ms);
      return await forward(request, { id, context, signal: abort.signal });
    } catch (error) {
      // A call that was ended from here fails with "unavailable", which would hide why it was ended.
      const cause: unknown = abort.signal.reason instanceof Refusal ? abort.signal.reason : error;
      throw countRefusal(method, toRefusal(cause, this.#logger, method.path, id));
    } finally {
      leave?.();
      reservation.release();
      timeCall(method, startedAt);
      endWatch?.();
      clearTimeout(deadline);
      signal?.removeEventListener("abort", hangUp);
      this.#running.delete(abort);
    }
  }
}

/** 0 is no limit. */
function chooseTimeout(asked: number | undefined, longRunning: boolean): number {
  if (asked === undefined) return longRunning ? 0 : USUAL_TIMEOUT_MS;
  return Math.min(Math.max(1, Math.ceil(asked)), LONGEST_TIMEOUT_MS);
}
