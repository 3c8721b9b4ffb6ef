import { once } from "node:events";
import { format, promisify } from "node:util";
import {
  type handleServerStreamingCall,
  type handleUnaryCall,
  Metadata,
  Server,
  ServerInterceptingCall,
  type ServerInterceptor,
  type ServerUnaryCall,
  setLogger,
  status,
} from "@grpc/grpc-js";
import { HealthImplementation } from "grpc-health-check";
import { hostAndPort } from "../../../libs/common/text/host-and-port.js";
import { METHODS, type Method, PUBLIC_SERVICES } from "../../../libs/contracts/methods.js";
import type { Refusal } from "../../../libs/contracts/refusal.js";
import { WARNING_HEADER } from "../../../libs/domain/redaction/token-warning.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import type { Certificate } from "../certificate.js";
import { cannotListen, dialAddress, type Listener } from "../listening.js";
import { countRefusal } from "../pipeline/call-metrics.js";
import { readCredentials } from "../pipeline/credentials.js";
import { binaryPayload, MAX_REQUEST_BYTES, requestTooLarge } from "../pipeline/payload.js";
import type { CallOptions, Pipeline, Send } from "../pipeline/pipeline.js";
import { addReflection } from "./reflection.js";
import { serverCredentials } from "./server-credentials.js";
import { grpcStatus } from "./status.js";

const LARGE_MESSAGE_BYTES = 64 * 1024;
const SENT = Symbol("a large message was sent");
const HEALTH_POLL_MS = 1_000;
/** Keepalive pings detect clients that vanished without disconnecting, whose long polls could still win a claim. */
const KEEPALIVE_MS = 30_000;

export async function listenGrpc(
  pipeline: Pipeline,
  context: ServiceContext,
  certificate: Certificate | undefined,
): Promise<Listener> {
  // By default grpc-js prints plain text to stderr, in between the JSON log lines.
  setLogger({ error: (...parts) => context.logger.debug(format(...parts)) });
  const server = new Server({
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    "grpc.keepalive_time_ms": KEEPALIVE_MS,
    interceptors: [explainSizeLimit],
  });
  for (const method of METHODS.values()) {
    const [handler, kind] = method.streaming ? [streamHandler, "serverStream"] : [unaryHandler, "unary"];
    server.register(`/${method.path}`, handler(pipeline, method), asBuffer, asBuffer, kind);
  }
  addReflection(server);
  addHealth(server, context);

  const { host, grpcPort: port } = context.settings;
  const bind = promisify(server.bindAsync.bind(server));
  const bound = await bind(hostAndPort(host, port), serverCredentials(certificate)).catch((cause: Error) => {
    server.forceShutdown();
    throw cannotListen(host, port, "MUSTER_GRPC_PORT", cause);
  });
  return {
    address: dialAddress(host, bound),
    close: () => promisify(server.tryShutdown.bind(server))().catch(() => {}),
    forceClose: () => server.forceShutdown(),
  };
}

function unaryHandler(pipeline: Pipeline, method: Method): handleUnaryCall<Uint8Array, Uint8Array> {
  return (call, answer) => {
    const abort = new AbortController();
    let trailers: Metadata | undefined;
    const onWarning = (warning: string): void => {
      trailers = Metadata.fromHttp2Headers({ [WARNING_HEADER]: warning });
    };
    const options = { ...callOptions(call, abort), onWarning };
    pipeline
      .call(method, binaryPayload(method, call.request), readCredentials(call.metadata.getMap()), options)
      // grpc-js emits "cancelled" at the end of every call, and aborting a finished call would waste time.
      .finally(() => call.removeAllListeners("cancelled"))
      .then(
        (response) => answer(null, response, trailers),
        (refusal: Refusal) => answer(grpcStatus(refusal)),
      );
  };
}

function streamHandler(pipeline: Pipeline, method: Method): handleServerStreamingCall<Uint8Array, Uint8Array> {
  return (call) => {
    const options = callOptions(call, new AbortController());
    const send: Send = async (response, signal) => {
      // The stream's buffer counts messages and not bytes, so a large message is awaited until it has been sent.
      const isLarge = response.length > LARGE_MESSAGE_BYTES;
      const hasRoom = call.write(response, isLarge ? () => call.emit(SENT) : undefined);
      if (isLarge || !hasRoom) await once(call, isLarge ? SENT : "drain", { signal });
    };
    pipeline
      .stream(method, binaryPayload(method, call.request), readCredentials(call.metadata.getMap()), options, send)
      .then(
        () => call.end(),
        (refusal: Refusal) => call.emit("error", grpcStatus(refusal)),
      );
  };
}

function callOptions(call: ServerUnaryCall<Uint8Array, Uint8Array>, abort: AbortController): CallOptions {
  call.once("cancelled", () => abort.abort());
  const deadline = Number(call.getDeadline());
  return { signal: abort.signal, timeoutMs: Number.isFinite(deadline) ? deadline - Date.now() : undefined };
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** grpc-js refuses an oversized message without calling any interceptor hook. This adds Muster's error reason. */
const explainSizeLimit: ServerInterceptor = ({ path }, call) => {
  const sendStatus = call.sendStatus.bind(call);
  call.sendStatus = (sent) =>
    sendStatus(
      sent.code === status.RESOURCE_EXHAUSTED && !sent.metadata
        ? grpcStatus(countRefusal(METHODS.get(path.slice(1)), requestTooLarge()))
        : sent,
    );
  return new ServerInterceptingCall(call);
};

function addHealth(server: Server, context: ServiceContext): void {
  const names = ["", ...PUBLIC_SERVICES.map(({ typeName }) => typeName)];
  const health = new HealthImplementation();
  let serving: boolean | undefined;
  const report = (ready: boolean): void => {
    if (ready !== serving) for (const name of names) health.setStatus(name, ready ? "SERVING" : "NOT_SERVING");
    serving = ready;
  };
  report(true);
  health.addToServer(server);
  context.every(HEALTH_POLL_MS, "report health over gRPC", async () => report((await context.health.check()).ready));
  context.closing.addEventListener("abort", () => report(false));
}
