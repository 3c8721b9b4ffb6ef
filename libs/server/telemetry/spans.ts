import {
  type Context,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  type SpanOptions,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";

/** Says which service made a span. The resource cannot, where one process runs them all. */
export const SERVICE_ATTRIBUTE = "muster.service";

const tracer = trace.getTracer("muster");

/** Whether the running code belongs to a trace that is being recorded. Never true while telemetry is off. */
export function isTraced(within: Context = context.active()): boolean {
  return trace.getSpan(within)?.isRecording() ?? false;
}

/** Runs `work` in a span under `parent`. */
export function inChildSpan<Result>(
  name: string,
  options: SpanOptions,
  work: () => Promise<Result>,
  parent: Context = context.active(),
): Promise<Result> {
  return runIn([tracer.startSpan(name, options, parent)], work);
}

/**
 * Runs `work` on a batch of events, and gives the trace of each event's command one span for it.
 * What `work` does in turn is shown in the first of those traces.
 */
export function inSpansOfEvents<Result>(
  name: string,
  options: SpanOptions,
  events: readonly { readonly trace_context: Readonly<Record<string, string>> }[],
  work: () => Promise<Result>,
): Promise<Result> {
  const parents = new Map<string, Context>();
  for (const { trace_context } of events) {
    const { traceparent } = trace_context;
    if (!traceparent || parents.has(traceparent)) continue;
    parents.set(traceparent, propagation.extract(ROOT_CONTEXT, trace_context));
  }
  if (parents.size === 0) return work();
  return runIn(
    [...parents.values()].map((parent) => tracer.startSpan(name, options, parent)),
    work,
  );
}

async function runIn<Result>(spans: readonly Span[], work: () => Promise<Result>): Promise<Result> {
  const shown = spans.find((span) => span.isRecording());
  try {
    return await context.with(shown ? trace.setSpan(ROOT_CONTEXT, shown) : ROOT_CONTEXT, work);
  } catch (error) {
    // Without the message, which may quote a user's text.
    for (const span of spans) span.setStatus({ code: SpanStatusCode.ERROR });
    throw error;
  } finally {
    for (const span of spans) span.end();
  }
}
