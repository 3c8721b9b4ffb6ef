import { UNSPACED_SCRIPTS } from "../../../libs/common/text/unspaced-scripts.js";

const MAX_GRAPHEMES = 72;
/** The tracker's limit on titles. A grapheme can have any number of combining marks, so 72 graphemes can exceed it. */
const MAX_LENGTH = 2000;

const SENTENCE_END = /(?<!(?<![\p{L}\p{N}])(?:e\.g|i\.e|vs|cf))\.(?= )|[!?](?= )|[。！？]+/giu;
const UNSPACED = new RegExp(`^[${UNSPACED_SCRIPTS}]`, "u");
const graphemeSegmenter = new Intl.Segmenter("en", { granularity: "grapheme" });

/** Returns a problem's first sentence, on one line and not truncated. */
export function firstSentence(problem: string): string {
  const text = problem.replace(/[\s\u0085]+/g, " ").trim();
  // A sentence cannot end before its first letter. Otherwise all problems that start with "1. " would be merged.
  const firstLetter = text.search(/\p{L}/u);
  if (firstLetter === -1) return text;
  for (const end of text.matchAll(SENTENCE_END)) {
    if (end.index > firstLetter) return text.slice(0, end.index + end[0].length);
  }
  return text;
}

/** Returns the title for a sentence from {@link firstSentence}. The title is never empty. */
export function titleOf(sentence: string): string {
  // Capitalizing can make a text longer, so truncation comes last.
  return shorten(capitalize(dropFinalDots(sentence) || sentence));
}

function dropFinalDots(sentence: string): string {
  return sentence.replace(/(?<![.。 ])[.。 ]+$/, "");
}

/** Only a letter at the very start changes, so `--force` stays an option. A ligature such as `ﬁ` gives `Fi`. */
function capitalize(text: string): string {
  return text.replace(/^\p{Changes_When_Titlecased}/u, (letter) => {
    const [first, ...rest] = letter.toUpperCase();
    return first + rest.join("").toLowerCase();
  });
}

function shorten(text: string): string {
  if (text.length <= MAX_GRAPHEMES) return text;
  const graphemes: string[] = [];
  for (const { segment } of graphemeSegmenter.segment(text)) {
    if (graphemes.push(segment) > MAX_GRAPHEMES) break;
  }
  const kept = graphemes.length > MAX_GRAPHEMES ? graphemes.slice(0, cutPoint(graphemes)) : graphemes;
  return kept
    .join("")
    .slice(0, MAX_LENGTH)
    .replace(/\p{Surrogate}$/u, "")
    .trimEnd();
}

/** Returns the index of the first grapheme to drop, at a word boundary if there is one. */
function cutPoint(graphemes: readonly string[]): number {
  const boundary = graphemes.findLastIndex((grapheme) => grapheme === " " || UNSPACED.test(grapheme));
  return boundary > 0 ? boundary : MAX_GRAPHEMES;
}
