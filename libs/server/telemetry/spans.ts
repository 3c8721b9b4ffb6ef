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

/** Names the service that made a span. A resource attribute cannot, because one process may run all services. */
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
 * Runs `work` on a batch of events, and adds one span to the trace of each command that produced them. Spans that
 * `work` itself creates go into the first of those traces.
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
    // The error's message is left out, because it may quote user text.
    for (const span of spans) span.setStatus({ code: SpanStatusCode.ERROR });
    throw error;
  } finally {
    for (const span of spans) span.end();
  }
}
