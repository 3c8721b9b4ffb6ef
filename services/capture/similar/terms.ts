import { hash32 } from "../../../libs/common/text/hash.js";
import { wordsOf } from "../../../libs/common/text/words.js";

/** A word in the index: a 32-bit hash of its stem. */
export type Term = number;

/** Only the start of a text is indexed. That is where its subject is, and a pasted log must not swamp the index. */
export const MAX_TERMS = 500;
const MAX_TEXT_LENGTH = 10_000;

/** Returns the terms at the start of a text, in order and with repeats. */
export function termsOf(text: string): Term[] {
  return wordsOf(text.slice(0, MAX_TEXT_LENGTH)).slice(0, MAX_TERMS).map(hash32);
}

/** Returns a term for each pair of adjacent terms. Pairs are rare even if every single word is common. */
export function phrasesOf(terms: readonly Term[]): Term[] {
  return terms.slice(1).map((term, index) => hash32(`${terms[index]} ${term}`));
}

export function countTerms(terms: readonly Term[]): Map<Term, number> {
  const counts = new Map<Term, number>();
  for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  return counts;
}

export function encodeTerms(terms: readonly Term[]): Buffer {
  const bytes = Buffer.allocUnsafe(terms.length * 4);
  for (const [index, term] of terms.entries()) bytes.writeInt32BE(term, index * 4);
  return bytes;
}

export function decodeTerms(bytes: Buffer): Term[] {
  const terms: Term[] = [];
  for (let offset = 0; offset < bytes.length; offset += 4) terms.push(bytes.readInt32BE(offset));
  return terms;
}
