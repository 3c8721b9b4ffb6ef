/** What a caller and a responder agree on, beside the messages in `call.proto`. */

/**
 * Holds a request's call id. A message without it is ignored: a subscriber can have JetStream deliver events to a
 * subject of its choice, but cannot give them a header.
 */
export const CALL_HEADER = "Muster-Call";

/** Marks an empty reply that only says "still working", so that a caller can tell a long call from a dead service. */
export const WORKING_HEADER = "Muster-Working";

export const WORKING_INTERVAL_MS = 2_000;

/** How long a caller bears silence before it takes the responder for dead. */
export const SILENCE_LIMIT_MS = 15_000;
