import { Metadata, type StatusObject, status } from "@grpc/grpc-js";
import { ErrorInfo } from "../../../libs/contracts/generated/google/rpc/error_details.js";
import { Status } from "../../../libs/contracts/generated/google/rpc/status.js";
import { REASONS, type Refusal } from "../../../libs/contracts/refusal.js";

/**
 * Most clients drop trailers over 8 KiB. The trailers hold the message twice, percent-encoded (up to three times its
 * size) and in base64, and the metadata once.
 */
const MESSAGE_BYTES = 1_200;
const VALUES_BYTES = 1_000;

/** Converts a refusal to a gRPC status with a `google.rpc.ErrorInfo`. */
export function grpcStatus(refusal: Refusal): StatusObject {
  const code = status[REASONS[refusal.reason].grpc];
  const message = shorten(refusal.message);
  const info = { reason: refusal.reason.toUpperCase(), domain: "muster", metadata: valuesThatFit(refusal.metadata) };
  const details = [{ type_url: "type.googleapis.com/google.rpc.ErrorInfo", value: ErrorInfo.encode(info).finish() }];
  const metadata = new Metadata();
  metadata.set("grpc-status-details-bin", Buffer.from(Status.encode({ code, message, details }).finish()));
  return { code, details: message, metadata };
}

/** Truncates in the middle, because a message ends with what to do. */
function shorten(message: string): string {
  const bytes = Buffer.from(message);
  if (bytes.length <= MESSAGE_BYTES) return bytes.toString();
  const [start, end] = [bytes.subarray(0, MESSAGE_BYTES / 2), bytes.subarray(-MESSAGE_BYTES / 2)];
  return `${start} … ${end}`.replace(/\uFFFD* … \uFFFD*/g, " … ");
}

/** A value that does not fit is omitted and never truncated, because programs read the metadata. */
function valuesThatFit(values: Readonly<Record<string, string>>): Record<string, string> {
  const kept: Record<string, string> = {};
  let room = VALUES_BYTES;
  for (const [key, value] of Object.entries(values)) {
    const size = Buffer.byteLength(key + value) + 8;
    if (size > room) continue;
    kept[key] = value;
    room -= size;
  }
  return kept;
}
