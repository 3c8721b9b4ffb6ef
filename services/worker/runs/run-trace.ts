import { isSpanContextValid, ROOT_CONTEXT, type Span, SpanStatusCode, trace } from "@opentelemetry/api";
import type { JsonClient } from "../../../libs/client/json-client.js";
import type { Run, RunStep } from "../model/run.js";

const tracer = trace.getTracer("muster");
const SERVICE = { "muster.service": "worker" };

/** A run's trace: a span for the run, and one below it for each step. It does nothing while telemetry is off. */
export class RunTrace {
  readonly #run: Span;
  #step: Span | undefined;

  constructor({ id, job_id, role, attempt, runner }: Run) {
    const attributes = {
      ...{ "muster.run.id": id, "muster.job.id": job_id },
      ...{ "muster.run.role": role, "muster.run.attempt": attempt, "muster.runner": runner },
    };
    this.#run = tracer.startSpan("run", { attributes: { ...SERVICE, ...attributes } }, ROOT_CONTEXT);
  }

  /** Names the current step as the parent of other processes' spans. */
  get traceparent(): string | undefined {
    const context = (this.#step ?? this.#run).spanContext();
    if (!isSpanContextValid(context)) return undefined;
    return `00-${context.traceId}-${context.spanId}-0${context.traceFlags & 1}`;
  }

  startStep(step: RunStep): void {
    this.#step?.end();
    this.#step = tracer.startSpan(step, { attributes: SERVICE }, trace.setSpan(ROOT_CONTEXT, this.#run));
  }

  /** Returns a client whose calls belong to the step in which they are made. */
  traced(client: JsonClient): JsonClient {
    return {
      call: (method, request, options) => client.call(method, request, { ...options, traceparent: this.traceparent }),
    };
  }

  /** Returns a client whose calls are not recorded, for those that would flood the trace. */
  unrecorded(client: JsonClient): JsonClient {
    const traceparent = this.traceparent?.replace(/1$/, "0");
    return { call: (method, request, options) => client.call(method, request, { ...options, traceparent }) };
  }

  end({ outcome, input_tokens, output_tokens, cost_usd }: Run): void {
    this.#step?.end();
    this.#run.setAttributes({
      ...{ "muster.run.outcome": outcome, "muster.run.cost_usd": cost_usd },
      ...{ "gen_ai.usage.input_tokens": input_tokens, "gen_ai.usage.output_tokens": output_tokens },
    });
    if (outcome === "failed") this.#run.setStatus({ code: SpanStatusCode.ERROR });
    this.#run.end();
  }
}
