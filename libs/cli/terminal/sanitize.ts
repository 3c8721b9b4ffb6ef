import { ExactNumber, stringifyJson } from "../../contracts/exact-number.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point.
const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out what could steer a terminal or reorder a line. Line breaks and tabs stay. */
export function sanitize(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, escaped);
}

/** Harmless text that cannot start a line of its own, and so cannot pose as output of Muster's. */
export function oneLine(text: string): string {
  return sanitize(text).replace(/[\t\n]+/g, " ");
}

const LONG_TEXTS = new Set(["description", "design", "acceptance_criteria", "notes", "close_reason", "text"]);

/** A copy of a JSON value in which every string is harmless, and only the long texts have more than one line. */
export function sanitizeValue<Value>(value: Value, key = ""): Value {
  if (typeof value === "string") return (LONG_TEXTS.has(key) ? sanitize(value) : oneLine(value)) as Value;
  if (Array.isArray(value)) return value.map((item) => sanitizeValue(item, key)) as Value;
  if (typeof value !== "object" || value === null || value instanceof ExactNumber) return value;
  const entries = Object.entries(value).map(([name, item]) => [oneLine(name), sanitizeValue(item, name)]);
  return Object.fromEntries(entries);
}

/** JSON text of the same value, with the harmful characters that JSON allows in a string written as escapes. */
export function safeJson(value: unknown, indent?: number): string {
  return escapeInJson(stringifyJson(value, indent));
}

export function escapeInJson(json: string): string {
  return json.replace(UNSAFE, escaped);
}
