import { context, SpanKind } from "@opentelemetry/api";
import { inChildSpan, isTraced } from "../telemetry/spans.js";

const SHOWN_LENGTH = 1_000;

/**
 * Gives a statement a span in the present trace, if there is one, whenever it comes to run. Its parameters, which hold
 * users' text, are left out.
 */
export function tracedQuery<Result>(schema: string, text: string, run: () => Promise<Result>): () => Promise<Result> {
  if (!isTraced()) return run;
  const statement = text.trim().replace(/\s+/g, " ").slice(0, SHOWN_LENGTH);
  const attributes = { "db.system.name": "postgresql", "db.namespace": schema, "db.query.text": statement };
  const verb = /\w+/.exec(statement)?.[0].toUpperCase();
  const parent = context.active();
  return () => inChildSpan(`${verb} ${schema}`, { kind: SpanKind.CLIENT, attributes }, run, parent);
}
