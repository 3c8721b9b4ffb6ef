import type { Reason } from "../../../../libs/contracts/refusal.js";
import type { WARNING_HEADER } from "../../../../libs/domain/redaction/token-warning.js";
import { setWarning } from "./warning.js";

/** An error response, or a failure to reach the server. The message is shown to the user. */
class ApiError extends Error {
  constructor(
    readonly reason: Reason,
    message: string,
  ) {
    super(message);
  }
}

export function hasReason(error: unknown, reason: Reason): boolean {
  return error instanceof ApiError && error.reason === reason;
}

/** Posts JSON. The path is relative, so that the board also works behind a proxy that adds a path prefix. */
export async function post<Result>(path: string, body: unknown, token = "", signal?: AbortSignal): Promise<Result> {
  const headers = {
    "content-type": "application/json",
    "muster-actor": "board",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal }).catch(() => null);
  const result = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  const warning = response?.headers.get("muster-warning" satisfies typeof WARNING_HEADER);
  if (warning) setWarning(warning);
  if (response?.ok && result) return result;
  if (result?.error?.reason) throw new ApiError(result.error.reason, result.error.message);
  throw new ApiError("unavailable", 'The server is not responding: check it with "muster status".');
}
