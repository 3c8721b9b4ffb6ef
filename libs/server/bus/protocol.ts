/** The headers and timeouts of the bus protocol. Its messages are in `call.proto`. */

/**
 * Holds a request's call id. A message without this header is ignored. That keeps a read-only subscriber from forging
 * calls: it can have JetStream deliver events to any subject, but cannot add a header to them.
 */
export const CALL_HEADER = "Muster-Call";

/** Marks an empty reply that only says "still working", so that a caller can tell a long call from a dead service. */
export const WORKING_HEADER = "Muster-Working";

export const WORKING_INTERVAL_MS = 2_000;

/** How long a caller waits without any reply before it considers the responder dead. */
export const SILENCE_LIMIT_MS = 15_000;
