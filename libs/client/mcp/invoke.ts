import type { MethodName } from "../json-methods.js";

export type JsonObject = Readonly<Record<string, unknown>>;

/**
 * Calls one public RPC, such as `TrackerService/GetIssue`, with JSON in and out. It throws a `Refusal` on failure. The
 * tools reach Muster only through this function, so they behave the same inside the gateway and over HTTP.
 */
export type Invoke = (path: MethodName, request: JsonObject, options: { signal: AbortSignal }) => Promise<JsonObject>;
