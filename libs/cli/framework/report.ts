import { sanitizeValue } from "../terminal/sanitize.js";
import type { Style } from "../terminal/style.js";

/** Lines of output. Lists may nest, and `false`, `null` and `undefined` are left out. */
export type Lines = string | false | null | undefined | readonly Lines[];

/** A command's result, in both of its forms. */
export interface Report {
  /** What `--json` prints. */
  readonly value: unknown;
  readonly text: (style: Style) => string;
  /** 0 unless given. */
  readonly exitCode?: number;
}

/**
 * Pairs an answer with how a person reads it. `render` gets a copy whose strings are safe for a terminal.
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
