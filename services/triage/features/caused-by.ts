import type { Event } from "../../../libs/contracts/index.js";
import type { Cause } from "../../../libs/server/event-store/session.js";

/** Links the events of a command to the event that triggered it, for tracing. */
export function causedBy(event: Event): Partial<Cause> {
  return { correlationId: event.correlation_id, causationId: event.id, traceContext: event.trace_context };
}
