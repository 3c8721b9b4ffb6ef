import { findUnfinishedKey } from "./private-keys.js";
import { findUnfinishedToken } from "./secrets.js";
import { findUnfinishedCode, withoutTerminalCodes } from "./terminal-codes.js";

const MAX_HELD_LENGTH = 32_000;

export interface Masking {
  mask(text: string): string;
  /** The values that `mask` looks for. */
  readonly secrets: readonly string[];
}

/**
 * Masks a text that arrives in chunks, and removes its terminal codes. An end that could be the start of a secret waits
 * for the next chunk.
 */
export class StreamMasker {
  #held = "";
  #unfinishedCode = "";

  constructor(private readonly masking: Masking) {}

  /** Returns the text that is now safe to show. */
  add(chunk: string): string {
    const raw = this.#unfinishedCode + chunk;
    const codeStart = findUnfinishedCode(raw);
    this.#unfinishedCode = raw.slice(codeStart);
    const text = this.#held + withoutTerminalCodes(raw.slice(0, codeStart));
    let tokenCut = findUnfinishedToken(text);
    let cut = tokenCut;
    for (const secret of this.masking.secrets) cut = Math.min(cut, findUnfinished(secret, text));
    if (/[\uD800-\uDBFF]/.test(text.charAt(cut - 1))) cut -= 1;
    // The end of a whole secret can look like the start of another, and must not be cut off from it.
    for (let before = -1; before !== cut && text.length - cut <= MAX_HELD_LENGTH; ) {
      before = cut;
      for (const secret of this.masking.secrets) {
        const start = text.indexOf(secret, cut - secret.length + 1);
        if (start !== -1 && start < cut) cut = start;
      }
      // `findUnfinishedToken` never cuts inside a token, so it runs again only if something else has moved the cut.
      if (cut !== tokenCut) tokenCut = findUnfinishedToken(text.slice(0, cut));
      cut = tokenCut;
      // `findUnfinishedKey` is the slowest search, so it runs only once the others have stopped moving the cut. A cut
      // right before a `BEGIN` line needs no search, because that line ends any earlier key.
      if (cut === before && !text.startsWith("-----BEGIN", cut)) cut = findUnfinishedKey(text.slice(0, cut));
    }
    // A text that only ever repeats such starts must not be held without limit.
    if (text.length - cut > MAX_HELD_LENGTH) cut = text.length;
    this.#held = text.slice(cut);
    return this.masking.mask(text.slice(0, cut));
  }

  /** Returns the rest, once the text has ended. */
  end(): string {
    const rest = this.#held;
    [this.#held, this.#unfinishedCode] = ["", ""];
    return this.masking.mask(rest);
  }
}

/** Returns where the longest end of `text` begins that is also a start of `secret`, or else the text's length. */
function findUnfinished(secret: string, text: string): number {
  const first = secret.charAt(0);
  for (let at = text.indexOf(first, text.length - secret.length + 1); at !== -1; at = text.indexOf(first, at + 1))
    if (secret.startsWith(text.slice(at))) return at;
  return text.length;
}
