import { createHash } from "node:crypto";
import { fold } from "../../../../libs/common/text/fold.js";

const KEPT = [
  // The backtick is a symbol to Unicode, and a quotation mark to people.
  "(?![`´])[\\p{L}\\p{N}\\p{M}\\p{S}]",
  // Punctuation that is part of a name or a formula: C#, 5%, a && b, @types, *.ts
  "[#%&@*\\\\]",
  // x != 0, a / b, -5, --force, and 1.5 beside 1-5
  "!(?==)",
  "(?<= )/(?= )",
  "(?<![\\p{L}\\p{N}\\p{M}-])--?(?=[\\p{L}\\p{N}])",
  "(?<=\\p{N})[.,:/-](?=\\p{N})",
];
const KEPT_OR_OTHER = new RegExp(`(${KEPT.join("|")})|.`, "gsu");

/**
 * What two requests must share, exactly, to be one issue. A wrong merge loses a request and a missed one costs a click,
 * so all that could carry meaning stays. An empty key matches nothing.
 */
export function matchKey(sentence: string): string {
  return fold(sentence)
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/\s+/g, " ")
    .replace(KEPT_OR_OTHER, (_character, kept?: string) => kept ?? " ")
    .replace(/ +/g, " ")
    .trim();
}

/** A key can be too long for an index, so its hash is what is stored. */
export function storedMatchKey(repositoryId: string, sentence: string): string | null {
  const key = matchKey(sentence);
  return key === "" ? null : createHash("sha256").update(`${repositoryId} ${key}`).digest("base64url");
}
