import type { ZodType } from "zod";
import { ForgeError, type ForgeErrorKind } from "./forge-error.js";
import { askedPauseMs, isExhausted } from "./rate-limit.js";

export interface ForgeResponse {
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
  /** True if the forge said that nothing has changed, and this is its earlier response. */
  readonly isCached?: boolean;
}

const DEFAULT_PAUSE_MS = 60_000;

const KIND_BY_STATUS: Readonly<Record<number, ForgeErrorKind>> = {
  301: "moved",
  307: "moved",
  308: "moved",
  401: "bad_token",
  403: "forbidden",
  404: "missing",
  405: "not_applicable",
  410: "missing",
  412: "blocked",
};

export function parseResponse<Value>(path: string, { text }: ForgeResponse, schema: ZodType<Value>): Value {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new ForgeError("failed", `the response to ${path} is not in this forge's format`, 0, { cause });
  }
}

export function errorOf(call: string, { status, headers, text }: ForgeResponse): ForgeError {
  const message = `${call} was answered with ${status}`;
  // GitHub's secondary rate limit can be a 403 that differs from a permission error only in its text.
  const isLimited = isExhausted(headers) || headers.has("retry-after") || /rate limit/i.test(text);
  // Linear reports a rate limit as a 400.
  if (status === 429 || (status === 403 && isLimited) || (status === 400 && text.includes('"RATELIMITED"')))
    return new ForgeError("rate_limited", message, askedPauseMs(headers) ?? DEFAULT_PAUSE_MS);
  return new ForgeError(KIND_BY_STATUS[status] ?? "failed", message, 0, { status });
}
