import type { Lines } from "../framework/report.js";
import type { Style } from "../terminal/style.js";
import { wrapToWidth } from "../terminal/width.js";

/** `1 issue`, `2 issues`. */
export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount} ${amount === 1 ? one : many}`;
}

/** An RFC 3339 time in the reader's time zone, to the minute or the second. An empty one stays empty. */
export function localTime(time: string, { seconds = false } = {}): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return time;
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted
    .toISOString()
    .slice(0, seconds ? 19 : 16)
    .replace("T", " ");
}

/** Indents a user's long text, so that none of its lines can be mistaken for a heading. */
export function indented(text: string, { columns }: Style, indent = "  "): string[] {
  if (text.trim() === "") return [];
  return text
    .trimEnd()
    .split("\n")
    .flatMap((line) => wrapToWidth(line, columns - indent.length))
    .map((line) => `${indent}${line}`.trimEnd());
}

/** A blank line, a heading and its body. With no body there is no section. */
export function section(heading: string, body: readonly Lines[], style: Style): Lines {
  return body.length > 0 && ["", style.bold(heading), body];
}

/** A section with one indented line for each item. */
export function listSection(heading: string, items: readonly string[], style: Style): Lines {
  const lines = items.map((item) => `  ${item}`);
  return section(heading, lines, style);
}

/** Says that a listing goes on, and how to get the rest. */
export function nextPage(token: string, style: Style, lead = "There are more."): Lines {
  return token !== "" && ["", style.dim(`${lead} For the next page, add --page-token ${token}`)];
}
