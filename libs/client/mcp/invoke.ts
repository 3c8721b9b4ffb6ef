import type { MethodName } from "../json-methods.js";

export type JsonObject = Readonly<Record<string, unknown>>;

/**
 * Calls one public RPC, such as `TrackerService/GetIssue`, with JSON in and out, and throws a `Refusal`.
 * It is all that the tools know of Muster, so they behave the same inside the gateway and across HTTP.
 */
export type Invoke = (path: MethodName, request: JsonObject, options: { signal: AbortSignal }) => Promise<JsonObject>;
