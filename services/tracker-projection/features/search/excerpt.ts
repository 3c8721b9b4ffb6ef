import { indexOfAnyWord } from "../../../../libs/common/text/words.js";

const BEFORE = 50;
const LENGTH = 180;

/** Returns a short line around the first match in the first text that has one, or else the start of the first text. */
export function excerptOf(texts: readonly string[], words: ReadonlySet<string>): string {
  for (const text of texts) {
    const index = indexOfAnyWord(text, words);
    if (index !== -1) return cut(text, Math.max(0, index - BEFORE));
  }
  return cut(texts.find((text) => text !== "") ?? "", 0);
}

function cut(text: string, start: number): string {
  const end = start + LENGTH;
  // A surrogate pair that the slice has cut in half is removed.
  const part = text
    .slice(start, end)
    .replace(/^\p{Cs}|\p{Cs}$/gu, "")
    .replace(/\s+/g, " ")
    .trim();
  return `${start > 0 ? "…" : ""}${part}${end < text.length ? "…" : ""}`;
}
