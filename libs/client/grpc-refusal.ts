import { type ServiceError, status } from "@grpc/grpc-js";
import { ErrorInfo } from "../contracts/generated/google/rpc/error_details.js";
import { Status } from "../contracts/generated/google/rpc/status.js";
import { isReason, type Reason, Refusal } from "../contracts/refusal.js";

/** The fallback for a gRPC status that did not come from Muster, or whose reason is newer than this client. */
const REASON_OF_CODE: Partial<Record<status, Reason>> = {
  [status.UNAUTHENTICATED]: "unauthenticated",
  [status.PERMISSION_DENIED]: "permission_denied",
  [status.INVALID_ARGUMENT]: "invalid_argument",
  [status.NOT_FOUND]: "not_found",
  [status.UNIMPLEMENTED]: "not_found",
  [status.RESOURCE_EXHAUSTED]: "too_large",
};

/** Turns a failed gRPC call into a `Refusal`. */
export function refusalOf(cause: ServiceError, address: string): Refusal {
  const info = readErrorInfo(cause);
  const reason = info?.reason.toLowerCase() ?? "";
  if (isReason(reason)) return new Refusal(reason, cause.details, info?.metadata, { cause });
  if (cause.code === status.DEADLINE_EXCEEDED) {
    const message = `Muster at ${address} did not answer in time: try again, or raise the timeout.`;
    return new Refusal("unavailable", message, {}, { cause });
  }
  // grpc-js reports a certificate problem only in the text of its error.
  if (cause.code === status.UNAVAILABLE && /certificate/i.test(cause.details)) {
    const message = `The certificate of ${address} is not trusted: check its names and dates, and give a private authority as the option "tls: { ca }".`;
    return new Refusal("unavailable", message, {}, { cause });
  }
  if (cause.code === status.UNAVAILABLE || cause.code === status.CANCELLED) {
    const message = `Muster cannot be reached at ${address}: check the address and the option "tls", or start it with "muster up".`;
    return new Refusal("unavailable", message, {}, { cause });
  }
  return new Refusal(REASON_OF_CODE[cause.code] ?? "internal", cause.details, info?.metadata, { cause });
}

function readErrorInfo({ metadata }: ServiceError): ErrorInfo | undefined {
  const [trailer] = metadata.get("grpc-status-details-bin");
  if (!Buffer.isBuffer(trailer)) return undefined;
  const detail = Status.decode(trailer).details.find(({ type_url }) => type_url.endsWith("/google.rpc.ErrorInfo"));
  return detail && ErrorInfo.decode(detail.value);
}
