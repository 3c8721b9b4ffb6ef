import { ExactNumber, stringifyJson } from "../../contracts/exact-number.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point.
const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Escapes the characters that could control a terminal or reorder a line. Line breaks and tabs are kept. */
export function sanitize(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, escaped);
}

/** Like `sanitize`, but also removes line breaks, so that the text cannot pose as a line of Muster's output. */
export function oneLine(text: string): string {
  return sanitize(text).replace(/[\t\n]+/g, " ");
}

const LONG_TEXTS = new Set(["description", "design", "acceptance_criteria", "notes", "close_reason", "report", "text"]);

/** Returns a copy of a JSON value with every string sanitized. Only the long text fields keep their line breaks. */
export function sanitizeValue<Value>(value: Value, key = ""): Value {
  if (typeof value === "string") return (LONG_TEXTS.has(key) ? sanitize(value) : oneLine(value)) as Value;
  if (Array.isArray(value)) return value.map((item) => sanitizeValue(item, key)) as Value;
  if (typeof value !== "object" || value === null || value instanceof ExactNumber) return value;
  const entries = Object.entries(value).map(([name, item]) => [oneLine(name), sanitizeValue(item, name)]);
  return Object.fromEntries(entries);
}

/** Serializes a value as JSON, and escapes the unsafe characters that JSON would allow unescaped. */
export function safeJson(value: unknown, indent?: number): string {
  return escapeInJson(stringifyJson(value, indent));
}

export function escapeInJson(json: string): string {
  return json.replace(UNSAFE, escaped);
}
