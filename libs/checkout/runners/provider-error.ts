import { type FailureKind, TurnError } from "./errors.js";

/** A failed request to a model's provider. */
export interface FailedRequest {
  readonly message: string;
  /** The HTTP status. */
  readonly status?: number | null | undefined;
  /** The error's code or type, or the whole response body. */
  readonly details?: string | undefined;
  readonly retryAfterMs?: number | undefined;
}

interface Rule {
  readonly kind: FailureKind;
  readonly statuses: readonly number[];
  readonly words: RegExp;
}

/**
 * The first matching rule wins. A status alone is not enough: no credit is a 400 at Anthropic and a 429 at OpenAI,
 * Google answers a bad key with 400, and some programs pass on only the message.
 */
const RULES: readonly Rule[] = [
  // Claude Code and Codex report the limit on output tokens as an error of the API.
  { kind: "cut_off", statuses: [], words: /^max_output_tokens$|Incomplete response returned/m },
  {
    kind: "context_full",
    statuses: [413],
    words:
      /prompt.is.too.long|context.?(length|window|overflow|size)|context exceeds|input token count (\S+ )?exceeds/i,
  },
  {
    kind: "no_quota",
    statuses: [402],
    words:
      /\bcredits?\b|billing_error|insufficient_quota|(usage|spend).?limit|hit your [\w ]*limit|daily quota|"quotaId": ?"\w*PerDay/i,
  },
  {
    kind: "no_access",
    statuses: [401, 403, 404],
    words:
      /(invalid|incorrect|missing)[\w -]{0,25}api.key|api.key.(is )?(not valid|invalid|missing|expired)|authentication.(failed|required|error)|unauthorized|model.?not.?found/i,
  },
  { kind: "rate_limited", statuses: [429], words: /rate.?limit|too many requests|RESOURCE_EXHAUSTED/i },
  {
    kind: "unavailable",
    statuses: [408, 409, 500, 502, 503, 504, 520, 522, 524, 529],
    words:
      /overloaded|server.?error|unavailable|bad gateway|disconnected|connection.?(error|failed|reset|refused)|cannot connect|unable to connect|fetch failed|ECONN|ENOTFOUND|ETIMEDOUT|empty or malformed response|stream_truncated/i,
  },
];

const RETRY_DELAY = /(?:retry (?:after|in)|try again in|"retryDelay": ?")\s*([\d.]+) ?s/i;

/** Finds the kind of a provider's error. Do not pass a crash's output, which may contain any of these words. */
export function classifyError({ message, status, details = "", retryAfterMs }: FailedRequest): TurnError {
  const text = `${message}\n${details}`;
  const rule = RULES.find(({ statuses, words }) => statuses.includes(status ?? 0) || words.test(text));
  const delayMs = Number(RETRY_DELAY.exec(text)?.[1]) * 1000;
  return new TurnError(message, rule?.kind, retryAfterMs ?? (delayMs || undefined));
}
