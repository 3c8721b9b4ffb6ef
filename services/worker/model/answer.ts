/** An agent's answer in one turn, with its markers parsed. */
export interface Answer {
  /** The agent's last message, without the markers. */
  readonly text: string;
  /** What the change does, or empty if the agent did not say. */
  readonly intent: string;
  /** The agent's questions for a person, each on a line, with its options below it. */
  readonly question: string;
  /** True if the agent says that the thread needs only a reply, and no change to the code. */
  readonly isReplyOnly: boolean;
}

type Marker = "INTENT" | "QUESTION" | "NO CHANGE";

interface MarkedValue {
  readonly marker: Marker;
  readonly value: string;
}

/** Models format a marker with Markdown: as a heading, in bold, or with a number. A marker in inline code is only text. */
const MARKED_LINE =
  /^(?:#+ +)?(?<emphasis>[*_]{0,3})(?<marker>INTENT|QUESTION|NO CHANGE)S?(?: ?#?\d+)?(?<closed>[*_]{0,3}):(?<rest>.*)$/s;
const BULLET = /^\s*(?:[-*+]|\d+[.)]) +/;
const OPTION = /^\s*(?:[-*+]|\(?(?:\d+|[a-zA-Z])[.)]) +/;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
/** Matches "None at this time." and "No open questions", but not "None of the ports is free" or anything with a "?". */
const NO_QUESTION =
  /^\W*_*(none(?! of\b)|n\/a|(i have |there are )?no (\w+ ){0,2}questions?|(no|nothing)(?=\W*$| (at|for|so|else|further|to ask)\b)|$)(?![a-z])[^?]*$/i;
/** The longest intent that the review gate accepts. */
const MAX_LINE_LENGTH = 300;

/** @param transcript All that the agent said in the turn. A question counts even if it came before the last message. */
export function readAnswer(message: string, transcript = ""): Answer {
  const { text, marked } = splitMessage(message);
  const all = [...splitMessage(transcript).marked, ...marked];
  const valuesOf = (wanted: Marker): string[] =>
    all.filter(({ marker }) => marker === wanted).map(({ value }) => value);
  return {
    text,
    intent: headline(valuesOf("INTENT").at(-1) ?? ""),
    question: [...new Set(valuesOf("QUESTION"))].filter((value) => !NO_QUESTION.test(value)).join("\n"),
    isReplyOnly: marked.some(({ marker }) => marker === "NO CHANGE"),
  };
}

/** Separates the markers and their values from the rest of a message. */
function splitMessage(message: string): { text: string; marked: MarkedValue[] } {
  const lines = message.split(/\r\n?|\n/);
  const kept: string[] = [];
  const marked: MarkedValue[] = [];
  while (lines.length > 0) {
    const found = readMarkedLine(lines[0] ?? "");
    if (!found) {
      kept.push(...lines.splice(0, codeBlockLength(lines) || 1));
      continue;
    }
    lines.shift();
    const { marker, value } = found;
    if (value) lines.unshift(value);
    marked.push(...takeValues(lines, marker).map((one) => ({ marker, value: one })));
  }
  return { text: kept.join("\n").trim(), marked };
}

/** Removes a marker's values from `lines` and returns them: a code block, a list of questions, or one line. */
function takeValues(lines: string[], marker: Marker): string[] {
  const firstText = (): string => lines.find((line) => line.trim() !== "") ?? "";
  const values: string[] = [];
  const isItem = (line: string): boolean => BULLET.test(line) || (values.length > 0 && /^\s+\S/.test(line));
  while (firstText() && !readMarkedLine(firstText())) {
    const line = firstText();
    const isList = marker === "QUESTION" && isItem(line);
    if (!isList && values.length > 0) break;
    lines.splice(0, lines.indexOf(line));
    const taken = lines.splice(0, codeBlockLength(lines) || 1);
    const value = (taken.length > 1 ? taken.slice(1, -1).join("\n") : line.replace(BULLET, "")).trim();
    // An indented line that has no bullet continues the item above it.
    const whole = isList && !BULLET.test(line) ? `${values.pop()} ${value}` : value;
    const hasOptions = marker === "QUESTION" && !NO_QUESTION.test(whole);
    values.push([whole, ...(hasOptions ? takeOptions(lines, isList ? line.search(/\S/) + 1 : 0) : [])].join("\n"));
    if (!isList) break;
  }
  return values.length > 0 ? values : [""];
}

/** Removes and returns the list under a question, as it was written. Its items are indented by at least `indent`. */
function takeOptions(lines: string[], indent: number): string[] {
  let count = 0;
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue;
    const isOption = (OPTION.test(line) || (count > 0 && /^\s/.test(line))) && line.search(/\S/) >= indent;
    if (!isOption || readMarkedLine(line)) break;
    count = index + 1;
  }
  return lines.splice(0, count);
}

/** Returns the line count of the code block that `lines` start with, or 0 if there is none or it is never closed. */
function codeBlockLength(lines: readonly string[]): number {
  const fence = FENCE.exec(lines[0] ?? "")?.[1];
  return fence ? lines.findIndex((line, index) => index > 0 && line.trim().startsWith(fence)) + 1 : 0;
}

function readMarkedLine(line: string): MarkedValue | undefined {
  const { emphasis = "", marker, closed, rest = "" } = MARKED_LINE.exec(line.replace(BULLET, "").trim())?.groups ?? {};
  // Only questions come in lists. Any other marker in a list item is part of the agent's notes.
  if (!marker || (marker !== "QUESTION" && BULLET.test(line))) return undefined;
  // Emphasis that is still open ends either right after the colon or at the end of the line.
  const open = closed ? "" : emphasis;
  const value = rest.startsWith(open)
    ? rest.slice(open.length)
    : rest.endsWith(open)
      ? rest.slice(0, -open.length)
      : rest;
  return { marker: marker as Marker, value: value.trim() };
}

/** Collapses a text to one line that is short enough for an intent or a commit's subject. */
export function headline(text: string): string {
  const characters = [
    ...text
      .toWellFormed()
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim(),
  ];
  return characters.length > MAX_LINE_LENGTH
    ? `${characters.slice(0, MAX_LINE_LENGTH - 1).join("")}…`
    : characters.join("");
}
