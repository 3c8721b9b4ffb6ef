import { context, SpanKind } from "@opentelemetry/api";
import { inChildSpan, isTraced } from "../telemetry/spans.js";

const SHOWN_LENGTH = 1_000;

/**
 * Wraps `run` in a span of the trace that is active now, even if it runs later. The statement's parameters are left out,
 * because they hold users' text.
 */
export function tracedQuery<Result>(schema: string, text: string, run: () => Promise<Result>): () => Promise<Result> {
  if (!isTraced()) return run;
  const statement = text.trim().replace(/\s+/g, " ").slice(0, SHOWN_LENGTH);
  const attributes = { "db.system.name": "postgresql", "db.namespace": schema, "db.query.text": statement };
  const verb = /\w+/.exec(statement)?.[0].toUpperCase();
  const parent = context.active();
  return () => inChildSpan(`${verb} ${schema}`, { kind: SpanKind.CLIENT, attributes }, run, parent);
}
