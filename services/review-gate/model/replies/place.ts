import type { Finding } from "../../../../libs/contracts/index.js";

const PLACE = /^(?:("(?:[^"\\]|\\.)+")|`?([^\s`:]+))(?::(\d{1,9})(?:[-–:]\d+)?)?`?:?(?:\s+[\s—–-]*(.*))?$/s;

/** Splits a text into the file and line that it starts with, if any, and the rest. */
export function readPlace(rest: string, paths: readonly string[]): Partial<Pick<Finding, "path" | "line" | "text">> {
  const known = paths.findLast((path) => rest.startsWith(`${path}:`) || rest.startsWith(`${path} `));
  const [, quoted, bare, line, text = ""] =
    PLACE.exec(known ? JSON.stringify(known) + rest.slice(known.length) : rest) ?? [];
  const path = quoted ? unquote(quoted) : bare;
  if (!path || !(quoted || line || /\w[./]\w/.test(path))) return { text: rest };
  return { path: path.replace(/^\.\//, ""), line: Number(line ?? 0), text };
}

function unquote(quoted: string): string {
  try {
    return JSON.parse(quoted);
  } catch {
    return quoted.slice(1, -1);
  }
}
