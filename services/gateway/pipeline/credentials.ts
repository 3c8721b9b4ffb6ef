import { Refusal } from "../../../libs/contracts/refusal.js";

/** What a call says about its caller, over gRPC, HTTP or MCP. */
export interface Credentials {
  readonly token?: string | undefined;
  /** The decoded label of the agent that is acting. */
  readonly actor?: string | undefined;
  /** `traceparent` and `tracestate`. */
  readonly traceContext?: Readonly<Record<string, string>> | undefined;
}

const MAX_ACTOR_LENGTH = 200;
const TRACEPARENT = /^[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;
const TRACESTATE = /^[\x20-\x7e]{1,512}$/;

/** Reads HTTP headers or gRPC metadata, by lower-case name. */
export function readCredentials(headers: Readonly<Record<string, unknown>>): Credentials {
  const header = (name: string): string => {
    const value = headers[name];
    return typeof value === "string" ? value.trim() : "";
  };
  return {
    token: /^bearer\s+(.+)$/i.exec(header("authorization"))?.[1],
    actor: decodeLabel(header("muster-actor")),
    traceContext: { traceparent: header("traceparent"), tracestate: header("tracestate") },
  };
}

export function actorLabel({ actor = "" }: Credentials): string {
  if (actor.length > MAX_ACTOR_LENGTH || /\p{Cc}/u.test(actor)) {
    const message = `The actor's name is not valid: set MUSTER_ACTOR to one line of up to ${MAX_ACTOR_LENGTH} characters.`;
    throw new Refusal("invalid_argument", message, { field: "muster-actor" });
  }
  return actor;
}

/** Returns the trace headers, which are passed on in NATS headers. W3C Trace Context says to ignore malformed ones. */
export function validTraceContext({ traceContext = {} }: Credentials): Record<string, string> {
  const { traceparent = "", tracestate = "" } = traceContext;
  if (!TRACEPARENT.test(traceparent)) return {};
  return TRACESTATE.test(tracestate) ? { traceparent, tracestate } : { traceparent };
}

/** A label that is not valid percent-encoding, such as `100%`, is returned unchanged. */
export function decodeLabel(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
