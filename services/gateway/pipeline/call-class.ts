import { CallClass } from "../../../libs/contracts/internal.js";
import type { Method } from "../../../libs/contracts/methods.js";
import type { Caller } from "../access/permissions.js";

export function callClassOf({ rule, streaming, descriptor }: Method): CallClass {
  if (rule?.heartbeat) return CallClass.LANE_HEARTBEAT;
  return streaming || "wait" in descriptor.input.field ? CallClass.LANE_WAITING : CallClass.LANE_UNSPECIFIED;
}

/** Heartbeats have their own rate limit, so that a busy agent cannot make others with its token lose their leases. */
export function rateLimitKey({ token }: Caller, callClass: CallClass): string {
  return callClass === CallClass.LANE_HEARTBEAT ? `${token.id} heartbeats` : token.id;
}
