/** What goes wrong at a provider. Each wire format answers it as its vendor does. */
export type Trouble = "overload" | "rate_limit" | "quota" | "credit" | "key" | "cut" | "context";

export interface ToolCall {
  name: string;
  input: unknown;
}

/** A use of a tool, in words that hold for every program. */
export type Action =
  { run: string } | { read: string } | { write: string; content: string } | { muster: string; input: object };

/** One answer of the model. */
export type Step =
  | Action
  | { call: ToolCall }
  /** `overMs` streams the text in pieces, for that long. */
  | { say: string; overMs?: number }
  | { trouble: Trouble; retryAfter?: number }
  /** The request gets no answer. */
  | { hang: true };

export interface Tokens {
  input: number;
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
  toolCall(id: string, call: ToolCall, tokens: Tokens, model: string): string[];
  /** An HTTP error, or the events of a stream that reports the error. */
  trouble(trouble: Exclude<Trouble, "cut">, retryAfter: number | undefined): ErrorAnswer | string[];
}
