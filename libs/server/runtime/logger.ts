import { trace } from "@opentelemetry/api";
import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from "pino";

/** A logger that writes JSON lines, to stderr unless told otherwise. */
export function createLogger(level: string, output: DestinationStream = destination(2)): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
      mixin: () => ({ trace_id: trace.getActiveSpan()?.spanContext().traceId }),
    },
    output,
  );
}

/** Logs only these fields, because drivers attach their client objects to errors, passwords included. */
function describeError(error: unknown): unknown {
  if (!(error instanceof Error)) return String(error);
  const { name, message, stack, code, cause } = error as NodeJS.ErrnoException;
  return { name, message, code, stack, cause: cause === undefined ? undefined : describeError(cause) };
}
