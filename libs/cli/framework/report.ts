import { sanitizeValue } from "../terminal/sanitize.js";
import type { Style } from "../terminal/style.js";

/** Lines of output. Lists may nest, and `false`, `null` and `undefined` are left out. */
export type Lines = string | false | null | undefined | readonly Lines[];

/** A command's result, as JSON and as text. */
export interface Report {
  /** What `--json` prints. */
  readonly value: unknown;
  readonly text: (style: Style) => string;
  /** The default is 0. */
  readonly exitCode?: number;
}

/**
 * Pairs a JSON value with its text rendering. `render` gets a copy whose strings are safe to print.
 *
 * @example
 * return report(answer, ({ issue }, style) => `Created ${style.id(issue.id)}`);
 */
export function report<Value>(value: Value, render: (value: Value, style: Style) => Lines): Report {
  return { value, text: (style) => joinLines(render(sanitizeValue(value), style)) };
}

/** The lines as text, each with its line break. */
export function joinLines(lines: Lines): string {
  if (typeof lines === "string") return `${lines}\n`;
  return lines ? lines.map(joinLines).join("") : "";
}
