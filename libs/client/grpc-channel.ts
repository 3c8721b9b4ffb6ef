import { randomUUID } from "node:crypto";
import { type ChannelCredentials, Client, credentials, Metadata, type ServiceError } from "@grpc/grpc-js";
import { context, propagation } from "@opentelemetry/api";
import { exponentialBackoff, withRetries } from "../common/retry.js";
import { isUnavailable, Refusal } from "../contracts/refusal.js";
import type { MethodDefinition } from "../contracts/service-definition.js";
import { refusalOf } from "./grpc-refusal.js";

export interface ClientOptions {
  /** The gateway's gRPC address, such as `127.0.0.1:7420`. */
  readonly address: string;
  readonly token: string;
  /** A label for the agent that is calling. It is recorded with the account, and grants no permissions. */
  readonly actor?: string | undefined;
  /** How long a call is retried while Muster is `unavailable`. The default is 10 s. */
  readonly retryMs?: number | undefined;
  /** Turns on TLS. `ca` is the PEM of a private certificate authority, which is then the only one trusted. */
  readonly tls?: boolean | { readonly ca: string | Buffer } | undefined;
  /** Replaces `tls` for other set-ups, such as a client certificate for a proxy. */
  readonly credentials?: ChannelCredentials | undefined;
}

export interface CallOptions {
  /** Cancels the call, which then throws the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** The timeout for the whole call, including its retries. */
  readonly timeoutMs?: number | undefined;
}

const DEFAULT_RETRY_MS = 10_000;
const MIN_DELAY_MS = 50;
const MAX_DELAY_MS = 1_000;
const KEEPALIVE_MS = 30_000;

/** A connection to the gateway that retries calls while the gateway is unavailable. */
export class GrpcChannel {
  readonly #options: ClientOptions;
  readonly #client: Client;
  readonly #metadata = new Metadata();

  constructor(options: ClientOptions) {
    const token = options.token.trim();
    if (!/^[\x21-\x7e]*$/.test(token)) {
      // grpc-js would reject the token too, but its error would quote the token.
      throw new Refusal("unauthenticated", "The token contains invalid characters: copy it again.");
    }
    this.#options = options;
    this.#metadata.set("authorization", `Bearer ${token}`);
    if (options.actor) this.#metadata.set("muster-actor", encodeURIComponent(options.actor.toWellFormed()));
    this.#client = new Client(options.address, channelCredentials(options), {
      "grpc.max_receive_message_length": -1,
      "grpc.initial_reconnect_backoff_ms": MIN_DELAY_MS,
      "grpc.max_reconnect_backoff_ms": MAX_DELAY_MS,
      "grpc.keepalive_time_ms": KEEPALIVE_MS,
    });
  }

  /** Every retry of a write carries the same `request_id`, so the write happens only once. */
  async unary(path: string, method: MethodDefinition, partial: unknown, options: CallOptions = {}): Promise<unknown> {
    const request = method.requestType.fromPartial(partial) as { request_id?: string };
    if (request.request_id === "") request.request_id = randomUUID();
    const bytes = encode(method, request);
    const { signal, timeoutMs = Number.POSITIVE_INFINITY } = options;
    const deadline = Date.now() + timeoutMs;
    const { retryMs = DEFAULT_RETRY_MS } = this.#options;
    return withRetries(() => this.#send(path, method, bytes, deadline, signal), {
      delaysMs: exponentialBackoff(MIN_DELAY_MS, MAX_DELAY_MS),
      shouldRetry: ({ error, elapsedMs }, delayMs) =>
        isUnavailable(error) && elapsedMs + delayMs <= retryMs && Date.now() + delayMs <= deadline,
      signal,
    });
  }

  /** Opens a server stream, with no retries. Breaking out of the loop cancels the stream. */
  async *stream(
    path: string,
    method: MethodDefinition,
    partial: unknown,
    signal?: AbortSignal,
  ): AsyncGenerator<unknown> {
    signal?.throwIfAborted();
    const bytes = encode(method, method.requestType.fromPartial(partial));
    const decode = (response: Buffer): unknown => method.responseType.decode(response);
    const call = this.#client.makeServerStreamRequest(`/${path}`, asIs, decode, bytes, this.#headers());
    const cancel = (): void => call.cancel();
    signal?.addEventListener("abort", cancel);
    // Cancelling emits an error after the loop has stopped listening for errors.
    call.on("error", () => {});
    try {
      yield* call;
    } catch (error) {
      signal?.throwIfAborted();
      throw refusalOf(error as ServiceError, this.#options.address);
    } finally {
      signal?.removeEventListener("abort", cancel);
      cancel();
    }
  }

  close(): void {
    this.#client.close();
  }

  /** Adds `traceparent` if the calling program uses OpenTelemetry, and a span is active. */
  #headers(): Metadata {
    const headers = this.#metadata.clone();
    const carrier: Record<string, string> = {};
    propagation.inject(context.active(), carrier);
    for (const name of ["traceparent", "tracestate"]) if (carrier[name]) headers.set(name, carrier[name]);
    return headers;
  }

  #send(
    path: string,
    method: MethodDefinition,
    bytes: Buffer,
    deadline: number,
    signal?: AbortSignal,
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = (): void => call.cancel();
      const call = this.#client.makeUnaryRequest(
        `/${path}`,
        asIs,
        (response) => method.responseType.decode(response),
        bytes,
        this.#headers(),
        { deadline },
        (error, response) => {
          signal?.removeEventListener("abort", cancel);
          if (error) reject(refusalOf(error, this.#options.address));
          else resolve(response);
        },
      );
      signal?.addEventListener("abort", cancel);
    });
  }
}

function channelCredentials({ tls, credentials: given }: ClientOptions): ChannelCredentials {
  if (given) return given;
  if (!tls) return credentials.createInsecure();
  return credentials.createSsl(tls === true ? null : Buffer.from(tls.ca));
}

function encode(method: MethodDefinition, request: unknown): Buffer {
  return Buffer.from(method.requestType.encode(request).finish());
}

function asIs(bytes: Buffer): Buffer {
  return bytes;
}
