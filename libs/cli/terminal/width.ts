import { eastAsianWidth } from "get-east-asian-width";

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one.
const COLOUR = /(\x1b\[\d+m)/;
const ASCII = /^[ -~]*$/;
const NEVER_JOINS = /^[ -~\u00c0-\u024f\u2010-\u2027\u2500-\u257f]*$/;

let segmenter: Intl.Segmenter | undefined;

/** How many terminal cells a line takes. Colour codes take none. */
export function displayWidth(line: string): number {
  if (ASCII.test(line)) return line.length;
  let width = 0;
  for (const run of line.split(COLOUR)) {
    if (COLOUR.test(run)) continue;
    if (NEVER_JOINS.test(run)) width += run.length;
    else for (const character of characters(run)) width += cells(character);
  }
  return width;
}

/** Truncates a line to `width` cells, ending in an ellipsis. All colour codes are kept, so colours are reset. */
export function truncateToWidth(line: string, width: number): string {
  if (displayWidth(line) <= width) return line;
  let room = width - 1;
  const cut = (run: string): string => {
    let kept = "";
    for (const character of room < 0 ? [] : characters(run)) {
      room -= cells(character);
      if (room < 0) return `${kept}…`;
      kept += character;
    }
    return kept;
  };
  return line
    .split(COLOUR)
    .map((run) => (COLOUR.test(run) ? run : cut(run)))
    .join("");
}

/** Breaks a line at spaces so that it fits `width` cells. A longer word, such as an address, stays whole. */
export function wrapToWidth(line: string, width: number): string[] {
  if (!Number.isFinite(width)) return [line];
  const lines: string[] = [];
  let [current, used] = ["", 0];
  for (const word of line.match(/ *[^ ]+/g) ?? []) {
    const overflows = current !== "" && used + displayWidth(word) > width;
    if (overflows) {
      lines.push(current);
      [current, used] = ["", 0];
    }
    const placed = overflows ? word.trimStart() : word;
    current += placed;
    used += displayWidth(placed);
  }
  return [...lines, current];
}

/** Splits a text into graphemes. Creating a segmenter takes milliseconds, so plain text skips it. */
function characters(text: string): string[] {
  if (NEVER_JOINS.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function cells(character: string): number {
  if (NEVER_JOINS.test(character)) return 1;
  if (/^[\p{Mark}\p{Format}]+$/u.test(character)) return 0;
  if (/\p{Emoji_Presentation}|\p{Emoji}\ufe0f/u.test(character)) return 2;
  return eastAsianWidth(character.codePointAt(0) ?? 0);
}
