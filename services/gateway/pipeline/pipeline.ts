import { randomUUID } from "node:crypto";
import { CallClass, type CallContext } from "../../../libs/contracts/internal.js";
import type { JsonObject } from "../../../libs/contracts/json-text.js";
import { METHODS, type Method } from "../../../libs/contracts/methods.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { TOKEN_WARNING } from "../../../libs/domain/redaction/token-warning.js";
import type { Endpoint, IncomingCall } from "../../../libs/server/bus/call.js";
import { Capacity } from "../../../libs/server/bus/capacity.js";
import { toRefusal } from "../../../libs/server/bus/failure.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { type Caller, isAdmin, requireScope } from "../access/permissions.js";
import type { AccessControl } from "./access-control.js";
import { ByteBudget } from "./byte-budget.js";
import { callClassOf, rateLimitKey } from "./call-class.js";
import { countRefusal, timeCall } from "./call-metrics.js";
import { changesContent } from "./changes-content.js";
import { actorLabel, type Credentials, validTraceContext } from "./credentials.js";
import { bytesToJson } from "./message-json.js";
import { jsonPayload, MAX_REQUEST_BYTES, type Payload, requestTooLarge } from "./payload.js";
import { RateLimiter } from "./rate-limiter.js";
import { RunningCalls } from "./running-calls.js";
import { inSpan } from "./span.js";
import { writesToken } from "./writes-token.js";

export interface CallOptions {
  /** Aborted when the client disconnects. */
  readonly signal?: AbortSignal | undefined;
  /** The time left until the client's own deadline. */
  readonly timeoutMs?: number | undefined;
  /** Called before a successful call returns. */
  readonly onWarning?: (warning: string) => void;
}

/** Sends one message of a stream, and resolves when the client has room for the next. */
export type Send = (response: Uint8Array, signal: AbortSignal) => Promise<void>;

export type StreamEndpoint = (request: Uint8Array, call: IncomingCall) => AsyncIterable<Uint8Array>;

/** The methods that the gateway answers itself, by path. */
export interface OwnEndpoints {
  readonly unary: ReadonlyMap<string, Endpoint>;
  readonly streams: ReadonlyMap<string, StreamEndpoint>;
}

const DEFAULT_TIMEOUT_MS = 30_000;
/** Node fires a timer with a longer delay at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export function unaryMethod(path: string): Method {
  const method = METHODS.get(path);
  if (!method) throw new Refusal("not_found", `There is no method ${quote(path)}: see Muster's proto files.`);
  if (!method.streaming) return method;
  throw new Refusal("invalid_argument", `${path} is a stream: call it over gRPC.`);
}

/**
 * Every gRPC, HTTP and MCP call goes through this class: authenticate, resolve the repository, authorize, forward. Each
 * method's rules come from `proto/`. Every error that it throws is a `Refusal`.
 */
export class Pipeline {
  readonly #running = new RunningCalls();
  readonly #slots = new Capacity("gateway");
  readonly #bytes = new ByteBudget();
  readonly #limiter: RateLimiter | undefined;

  constructor(
    private readonly access: AccessControl,
    private readonly own: OwnEndpoints,
    private readonly service: ServiceContext,
  ) {
    this.#limiter = service.settings.rateLimit && new RateLimiter(service.settings.rateLimit);
  }

  /**
   * Lets a route refuse an unknown caller before it reads the request body. If `method` is given, a call over a rate or
   * capacity limit is refused too. `call` repeats these checks.
   */
  async authenticate({ token }: Credentials, method?: Method): Promise<Caller> {
    const callClass = method ? callClassOf(method) : CallClass.LANE_UNSPECIFIED;
    let freeSlot: (() => void) | undefined;
    try {
      freeSlot = this.#slots.take(callClass);
      const caller = await this.access.authenticate(token);
      if (method) this.#limiter?.check(rateLimitKey(caller, callClass), performance.now());
      return caller;
    } catch (error) {
      throw countRefusal(method, toRefusal(error, this.service.logger, "authenticate", randomUUID()));
    } finally {
      freeSlot?.();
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
      this.own.unary.get(path) ?? ((request, call) => this.service.bus.request(servedBy, path, request, call));
    return inSpan(path, credentials, () => this.#run(method, payload, credentials, options, forward));
  }

  stream(method: Method, payload: Payload, credentials: Credentials, options: CallOptions, send: Send): Promise<void> {
    const forward = async (request: Uint8Array, call: IncomingCall): Promise<void> => {
      const own = this.own.streams.get(method.path);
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
    { signal, timeoutMs, onWarning }: CallOptions,
    forward: (request: Uint8Array, call: IncomingCall) => Promise<Result>,
  ): Promise<Result> {
    const id = randomUUID();
    const abort = new AbortController();
    const cancel = (): void => abort.abort();
    const [callClass, startedAt, reservation] = [callClassOf(method), performance.now(), this.#bytes.reserve()];
    let freeSlot: (() => void) | undefined;
    let endWatch: (() => void) | undefined;
    let deadline: NodeJS.Timeout | undefined;
    try {
      freeSlot = this.#slots.take(callClass);
      this.#running.add(abort, method);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", cancel);

      const caller = await this.access.authenticate(credentials.token);
      this.#limiter?.spend(rateLimitKey(caller, callClass), performance.now());
      const rule = requireScope(caller, method.rule);
      const context: CallContext = {
        repository: await this.access.authorize(caller, rule, payload.repository, changesContent(method)),
        actor: await this.access.actorOf(caller, actorLabel(credentials)),
        admin: isAdmin(caller),
        visible: caller.visible,
        token_id: caller.token.id,
        correlation_id: id,
        trace_context: validTraceContext(credentials),
        timeout_ms: chooseTimeout(timeoutMs, rule.long_running),
        lane: callClass,
      };
      const request = payload.bytes();
      if (request.length > MAX_REQUEST_BYTES) throw requestTooLarge();
      reservation.growTo(request.length);

      if (rule.long_running)
        endWatch = this.access.watch(context, rule.role, changesContent(method), (error) => abort.abort(error));
      // The bus enforces the timeout of the calls that it forwards, so only the gateway's own methods need a timer.
      if (method.servedBy === this.service.bus.service && context.timeout_ms)
        deadline = setTimeout(cancel, context.timeout_ms);
      const result = await forward(request, { id, context, signal: abort.signal });
      if (onWarning && writesToken(method, request)) onWarning(TOKEN_WARNING);
      return result;
    } catch (error) {
      // A call that the gateway aborted fails with "unavailable", so the reason for the abort is reported instead.
      const cause: unknown = abort.signal.reason instanceof Refusal ? abort.signal.reason : error;
      throw countRefusal(method, toRefusal(cause, this.service.logger, method.path, id));
    } finally {
      freeSlot?.();
      reservation.release();
      timeCall(method, startedAt);
      endWatch?.();
      clearTimeout(deadline);
      signal?.removeEventListener("abort", cancel);
      this.#running.delete(abort);
    }
  }
}

/** Returns 0 for no timeout. */
function chooseTimeout(asked: number | undefined, longRunning: boolean): number {
  if (asked === undefined) return longRunning ? 0 : DEFAULT_TIMEOUT_MS;
  return Math.min(Math.max(1, Math.ceil(asked)), MAX_TIMEOUT_MS);
}
