/** The package's export: a typed client of the gRPC API, the API's types, and its proto files. */
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

export * from "../contracts/index.js";
export { type Reason, Refusal } from "../contracts/refusal.js";
export {
  type Classification,
  classify,
  NOTIFICATION_REASONS,
  type NotificationReason,
} from "../domain/triage/classify.js";
export type { CallOptions, ClientOptions } from "./grpc-channel.js";
export { createClient, type EventClient, type MusterClient, type ServiceClient } from "./grpc-client.js";

/** The folder that holds `muster/v1/*.proto`, to give to a protobuf compiler or loader as its import path. */
export const PROTO_PATH: string = join(dirname(createRequire(import.meta.url).resolve("muster/package.json")), "proto");
