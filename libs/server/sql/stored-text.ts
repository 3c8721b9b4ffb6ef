/**
 * PostgreSQL cannot hold NUL in `text` or `jsonb`, and users' text can. Every string is escaped on its way in and
 * restored on its way out, so no query has to think of it. The escapes are Unicode noncharacters.
 */
const MARK = "\uFDD0";
const ESCAPED_NUL = `${MARK}\uFDD1`;
const ESCAPED_MARK = `${MARK}\uFDD2`;

export function escapeText(text: string): string {
  if (!text.includes("\0") && !text.includes(MARK)) return text;
  return text.replaceAll(MARK, ESCAPED_MARK).replaceAll("\0", ESCAPED_NUL);
}

export function restoreText(stored: string): string {
  return stored.includes(MARK) ? stored.replaceAll(ESCAPED_NUL, "\0").replaceAll(ESCAPED_MARK, MARK) : stored;
}

export function restoreJson(stored: string): unknown {
  if (!stored.includes(MARK)) return JSON.parse(stored);
  return JSON.parse(stored.replaceAll(ESCAPED_NUL, "\\u0000").replaceAll(ESCAPED_MARK, MARK));
}

/** Marks a query's parameter as JSON. Without it, `pg` would send an array as a PostgreSQL array. */
export function json(value: unknown): { toPostgres(): string } {
  return {
    toPostgres() {
      const text = JSON.stringify(value);
      if (!text.includes("\\u0000") && !text.includes(MARK)) return text;
      // An escaped backslash is matched too, so that the text `\u0000` is not taken for a NUL.
      return text.replace(/\\\\|\\u0000|\uFDD0/g, (found) =>
        found === MARK ? ESCAPED_MARK : found === "\\u0000" ? ESCAPED_NUL : found,
      );
    },
  };
}
