/** What goes wrong at a provider. Each wire format answers it as its vendor does. */
export type ProviderError = "overload" | "rate_limit" | "quota" | "credit" | "key" | "forbidden" | "model" | "context";

/** An answer with status 200 that is not whole: its connection is reset, it is closed before its end, or it has no body. */
export type BrokenStream = "cut" | "closed" | "empty";

export interface ToolCall {
  name: string;
  input: unknown;
}

/** A use of a tool, in words that hold for every program. */
export type Action =
  { run: string } | { read: string } | { write: string; content: string } | { muster: string; input: object };

/** One answer of the model. */
export type Step =
  /** `overMs` streams the answer in pieces, for that long. `maxTokens` ends it at the limit on output tokens. */
  | ((Action | { call: ToolCall } | { say: string }) & { overMs?: number; maxTokens?: true; tokens?: Tokens })
  | { trouble: ProviderError | BrokenStream; retryAfter?: number }
  /** The request gets no answer. */
  | { hang: true };

export interface Tokens {
  input: number;
  /** The part of `input` that came from the cache. */
  cached?: number;
  output: number;
}

export interface ErrorAnswer {
  status: number;
  headers?: Record<string, string>;
  body: unknown;
}

/** How one vendor's API puts an answer on the wire. Each string is a whole server-sent event. */
export interface WireFormat {
  /** An answer with a text, whose middle events each carry one of the pieces. */
  text(id: string, pieces: string[], tokens: Tokens, model: string): string[];
  /** An answer with a tool call. Where the API streams a call's input, `pauses` empty pieces come before it. */
  toolCall(id: string, call: ToolCall, tokens: Tokens, model: string, pauses: number): string[];
  /** Rewrites an answer's last event, so that the answer ends at the limit on output tokens. */
  atMaxTokens(last: string): string;
  /** An HTTP error, or the events of a stream that reports the error. */
  trouble(trouble: ProviderError, retryAfter: number | undefined): ErrorAnswer | string[];
}
