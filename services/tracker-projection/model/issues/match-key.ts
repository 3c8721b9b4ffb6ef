import { createHash } from "node:crypto";
import { fold } from "../../../../libs/common/text/fold.js";

const KEPT = [
  // The next entry covers these too, but matching whole words is much faster.
  "[a-z0-9]+",
  // Letters, numbers and symbols. Unicode counts the backtick as a symbol, but people use it as a quotation mark.
  "(?![`´])[\\p{L}\\p{N}\\p{M}\\p{S}]",
  // Punctuation that is part of a name or a formula: C#, 5%, a && b, @types, *.ts
  "[#%&@*\\\\]",
  // Punctuation that matters only in context: x != 0, a / b, -5, --force, and 1.5 versus 1-5
  "!(?==)",
  "(?<= )/(?= )",
  "(?<![\\p{L}\\p{N}\\p{M}-])--?(?=[\\p{L}\\p{N}])",
  "(?<=\\p{N})[.,:/-](?=\\p{N})",
];
const KEPT_OR_OTHER = new RegExp(`(${KEPT.join("|")})|.`, "gsu");

/**
 * Normalizes a sentence. Two captured sentences with the same key become one issue, and an empty key matches nothing. A
 * wrong match loses a request while a missed one only leaves a duplicate, so anything that could carry meaning is kept.
 */
export function matchKey(sentence: string): string {
  return fold(sentence)
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/\s+/g, " ")
    .replace(KEPT_OR_OTHER, (_character, kept?: string) => kept ?? " ")
    .replace(/ +/g, " ")
    .trim();
}

/** Hashes the match key, because the key itself can be too long for an index. */
export function storedMatchKey(repositoryId: string, sentence: string): string | null {
  const key = matchKey(sentence);
  return key === "" ? null : createHash("sha256").update(`${repositoryId} ${key}`).digest("base64url");
}
