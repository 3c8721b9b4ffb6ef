import { stemmer } from "stemmer";
import { UNSPACED_SCRIPTS } from "./unspaced-scripts.js";

/** Splits text into words for search and for similar issues. Both store the words, so a change needs a rebuild. */

const MAX_WORD_LENGTH = 120;

/** Korean has spaces, but joins particles to its words. */
const PAIRED = `[${UNSPACED_SCRIPTS}\\p{sc=Hangul}]`;
const LETTERS = `(?:[a-zA-Z0-9]|(?![\\0-\\x7f]|${PAIRED})[\\p{L}\\p{N}\\p{M}]){1,1000}`;
/** The quantifiers are bounded, because a megabyte without a space would overflow the regex engine's stack. */
const TOKEN = new RegExp(
  `${LETTERS}(?:[._]{1,3}${LETTERS}){0,20}(?:(?:\\+\\+|#)(?!\\w))?|(?:(?=[\\p{L}\\p{M}])${PAIRED}){1,1000}`,
  "gu",
);
const STARTS_PAIRED = new RegExp(`^${PAIRED}`, "u");
const IDENTIFIER_JOINT = /[._]+|(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

const STOP_WORDS = new Set(
  `a about after also am an and any are as at be because been before being but by can could did didn do does doesn don
  for from had has have he her his how i if in into is isn it its just me my no not of on or our s she should so some
  such t than that the their them then there these they this those to too very was we were what when where which while
  who why will with would you your`.split(/\s+/),
);

/** Caches the words of short tokens, which repeat often. Stemming is most of the cost of indexing. */
const shortTokens = new Map<string, readonly string[]>();
const MAX_SHORT_TOKENS = 50_000;
/** V8 stores a longer substring as a slice of its parent, so caching it would keep the whole text in memory. */
const SHORT_TOKEN_LENGTH = 12;

/**
 * A text's words as lower-case stems, in order and with repeats. An identifier counts whole and in its parts, and a
 * script without spaces counts in overlapping pairs of characters.
 */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const token of text.normalize("NFKC").match(TOKEN) ?? []) {
    for (const word of cachedWords(token)) words.push(word);
  }
  return words;
}

/** Returns the offset in `text` of the first of these words, or -1. */
export function indexOfAnyWord(text: string, wanted: ReadonlySet<string>): number {
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const found = wordsOf(token).find((word) => wanted.has(word));
    if (found !== undefined) return index + Math.max(0, token.indexOf(found));
  }
  return -1;
}

function cachedWords(token: string): readonly string[] {
  if (token.length > SHORT_TOKEN_LENGTH) return wordsOfToken(token);
  let words = shortTokens.get(token);
  if (!words) {
    if (shortTokens.size >= MAX_SHORT_TOKENS) shortTokens.clear();
    words = wordsOfToken(token);
    shortTokens.set(token, words);
  }
  return words;
}

function wordsOfToken(token: string): string[] {
  if (STARTS_PAIRED.test(token)) {
    const characters = [...token];
    return characters.length === 1
      ? characters
      : characters.slice(1).map((character, index) => characters[index] + character);
  }
  const word = token.slice(0, MAX_WORD_LENGTH).toWellFormed();
  const parts = word.split(IDENTIFIER_JOINT);
  return (parts.length > 1 ? [word, ...parts] : parts)
    .map((part) => part.toLowerCase())
    .filter((part) => part !== "" && !STOP_WORDS.has(part))
    .map((part) => (/^[a-z]+$/.test(part) ? stemmer(part) : part));
}
