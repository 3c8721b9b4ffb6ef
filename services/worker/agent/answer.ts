/** What an agent has said in a turn. */
export interface Answer {
  /** Its last message, without the marked lines. */
  readonly text: string;
  /** What the change does. Empty if it did not say. */
  readonly intent: string;
  /** What it needs to know from a person before it can go on, one question to a line. */
  readonly question: string;
  /** It holds that a thread asked for words, and for no change. */
  readonly isReplyOnly: boolean;
}

interface MarkedLine {
  readonly marker: string;
  readonly value: string;
}

/** Models dress a marker in Markdown: as a list item, as a heading, in bold or as code, and with a number. */
const MARKED =
  /^(?:[-*+] +|\d+[.)] +|#+ +)?(?<emphasis>[*_`]{0,3})(?<marker>INTENT|QUESTION|NO CHANGE)S?(?: ?#?\d+)?(?<closed>[*_`]{0,3}):(?<rest>.*)$/s;
const FENCE = /^(```|~~~)/;
/** What the review gate takes as an intent. */
const LONGEST_LINE = 300;

/** @param said All that the agent said in the turn. A question counts wherever in it that was asked. */
export function readAnswer(message: string, said = ""): Answer {
  const [lines, earlier] = [splitLines(message), splitLines(said)];
  const valuesOf = (marker: string): string[] => [earlier, lines].flatMap((some) => findValues(some, marker));
  return {
    text: lines
      .filter((line) => !readMarked(line))
      .join("\n")
      .trim(),
    intent: headline(valuesOf("INTENT").at(-1) ?? ""),
    question: [...new Set(valuesOf("QUESTION"))].filter((text) => !/^(none|n\/a|)\.?$/i.test(text)).join("\n"),
    isReplyOnly: findValues(lines, "NO CHANGE").length > 0,
  };
}

function splitLines(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

/** A marker that stands alone on its line takes the next line that has text. */
function findValues(lines: readonly string[], wanted: string): string[] {
  return lines.flatMap((line, index) => {
    const marked = readMarked(line);
    if (marked?.marker !== wanted) return [];
    if (marked.value) return marked.value;
    const next = lines.slice(index + 1).find((later) => later.trim() !== "" && !FENCE.test(later.trim()));
    return next && !readMarked(next) ? next.trim() : "";
  });
}

function readMarked(line: string): MarkedLine | undefined {
  const { emphasis = "", marker, closed, rest = "" } = MARKED.exec(line.trim())?.groups ?? {};
  if (!marker) return undefined;
  if (!emphasis || closed) return { marker, value: rest.trim() };
  // The emphasis ends right after the colon, or with the line.
  if (rest.startsWith(emphasis)) return { marker, value: rest.slice(emphasis.length).trim() };
  return { marker, value: (rest.endsWith(emphasis) ? rest.slice(0, -emphasis.length) : rest).trim() };
}

/** A text as one line that fits an intent or a commit's subject. */
export function headline(text: string): string {
  const characters = [
    ...text
      .toWellFormed()
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim(),
  ];
  return characters.length > LONGEST_LINE ? `${characters.slice(0, LONGEST_LINE - 1).join("")}…` : characters.join("");
}
