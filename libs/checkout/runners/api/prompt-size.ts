/** Tokenizers first split a text into about these pieces, and a token never spans two of them. */
const PIECE = /[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+/gu;
/** Leaves room for a tokenizer that splits in another way. */
const TOKENS_PER_PIECE = 0.75;
const MAX_BYTES_PER_TOKEN = 5;

const WINDOW_STEP = 1_024;
/** A server that cuts a prompt keeps or adds a few tokens, such as 2,050 for a window of 2,048. */
const WINDOW_TOLERANCE = 8;

/** A count that no model's tokenizer is expected to go below for this text. */
export function minTokens(text: string): number {
  const pieces = text.match(PIECE)?.length ?? 0;
  return Math.floor(Math.min(pieces * TOKENS_PER_PIECE, Buffer.byteLength(text) / MAX_BYTES_PER_TOKEN));
}

/** Whether a count is next to a usual size of a context, as it is for a prompt that was cut to fit. */
export function isWindowSize(tokens: number): boolean {
  const nearest = Math.max(1, Math.round(tokens / WINDOW_STEP)) * WINDOW_STEP;
  return Math.abs(tokens - nearest) <= WINDOW_TOLERANCE;
}
