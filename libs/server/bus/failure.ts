import type { Logger } from "pino";
import { Refusal } from "../../contracts/refusal.js";

/**
 * Converts an error into what the caller may see. Anything but a `Refusal` is unexpected: it is logged, and the caller
 * gets only the id to find it by in the log.
 */
export function toRefusal(error: unknown, logger: Logger, method: string, correlationId: string): Refusal {
  if (error instanceof Refusal) {
    if (error.reason === "unavailable" && error.cause) logger.warn({ err: error.cause, method }, error.message);
    return error;
  }
  if (error instanceof Error && error.name === "AbortError") {
    return new Refusal("unavailable", "The call was ended before it finished, and changed nothing: retry it.");
  }
  logger.error({ err: error, method, correlation_id: correlationId }, "a call failed");
  return new Refusal("internal", `Muster failed on this call: the server's log has the cause under ${correlationId}.`, {
    correlation_id: correlationId,
  });
}
