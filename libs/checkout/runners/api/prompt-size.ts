/** Tokenizers first split a text into roughly these pieces, and a token never spans two pieces. */
const PIECE = /[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+/gu;
/** This factor is below 1 to allow for a tokenizer that splits the text differently. */
const TOKENS_PER_PIECE = 0.75;
const MAX_BYTES_PER_TOKEN = 5;

const WINDOW_STEP = 1_024;
/** A truncated prompt can be a few tokens off the window's size, such as 2,050 for a window of 2,048. */
const WINDOW_TOLERANCE = 8;

/** Returns a lower bound for the number of tokens that any model's tokenizer would count in the text. */
export function minTokens(text: string): number {
  const pieces = text.match(PIECE)?.length ?? 0;
  return Math.floor(Math.min(pieces * TOKENS_PER_PIECE, Buffer.byteLength(text) / MAX_BYTES_PER_TOKEN));
}

/** Returns whether a count is close to a common context window size, which suggests a truncated prompt. */
export function isWindowSize(tokens: number): boolean {
  const nearest = Math.max(1, Math.round(tokens / WINDOW_STEP)) * WINDOW_STEP;
  return Math.abs(tokens - nearest) <= WINDOW_TOLERANCE;
}
