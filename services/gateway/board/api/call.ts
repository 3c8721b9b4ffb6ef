import { hasReason, post } from "./post.js";
import { endSession, sessionToken } from "./session.js";
import type { ApiRequest, ApiResponse, MethodName } from "./types.js";

/** Calls an RPC of the public API as the signed-in user. */
export async function call<Name extends MethodName>(
  method: Name,
  request: ApiRequest<Name>,
  signal?: AbortSignal,
): Promise<ApiResponse<Name>> {
  const token = sessionToken();
  try {
    return await post(`muster.v1.${method}`, request, token, signal);
  } catch (error) {
    if (hasReason(error, "unauthenticated")) endSession(token, sessionEnded((error as Error).message));
    throw error;
  }
}

/** The server's advice is for users of tokens, so only its cause is shown. */
function sessionEnded(message: string): string {
  return `Your session has ended. ${message.split(": ")[0]}.`;
}
