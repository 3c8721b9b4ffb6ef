import { propagation, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import type { Refusal } from "../../../libs/contracts/refusal.js";
import { SERVICE_ATTRIBUTE } from "../../../libs/server/telemetry/spans.js";
import { type Credentials, validTraceContext } from "./credentials.js";

const tracer = trace.getTracer("muster");
const SPAN = { kind: SpanKind.SERVER, attributes: { [SERVICE_ATTRIBUTE]: "gateway" } };

/** Runs a call in a child span of the client's trace. The services' spans and events become its children. */
export function inSpan<Result>(path: string, credentials: Credentials, call: () => Promise<Result>): Promise<Result> {
  const parent = propagation.extract(ROOT_CONTEXT, validTraceContext(credentials));
  return tracer.startActiveSpan(path, SPAN, parent, (span) =>
    call()
      .catch((refusal: Refusal) => {
        span.setStatus({ code: SpanStatusCode.ERROR, message: refusal.reason });
        throw refusal;
      })
      .finally(() => span.end()),
  );
}
