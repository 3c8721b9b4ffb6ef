import { isNumber, isSafeNumber } from "lossless-json";
import { ExactNumber, numberMark } from "./exact-number.js";
import { Refusal } from "./refusal.js";

export { ExactNumber, stringifyJson } from "./exact-number.js";

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export const MAX_JSON_DEPTH = 64;

interface Limits {
  readonly depth: number;
  /** The maximum number of values, counting keys too. */
  readonly values: number;
  readonly exactNumbers: number;
}

/** Parsing blocks the event loop for a time that depends on the number of values more than on the bytes. */
export const BODY_LIMITS: Limits = { depth: MAX_JSON_DEPTH, values: 600_000, exactNumbers: 60_000 };
const NO_LIMITS: Limits = { depth: Infinity, values: Infinity, exactNumbers: Infinity };

/** A double holds any decimal of 15 digits. */
const ALWAYS_SAFE_LENGTH = 15;

const MARK = numberMark();

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

/** Reads a request's body. A byte order mark is skipped, and an empty body is `{}`. */
export function parseJsonBody(body: Uint8Array): Json {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(body);
  } catch (cause) {
    throw new Refusal("invalid_argument", "The body is not valid UTF-8: send JSON in that encoding.", {}, { cause });
  }
  return text.trim() === "" ? {} : parseJson(text, BODY_LIMITS);
}

/** Like `JSON.parse`, but never rounds a number, and throws a `Refusal` for invalid input. */
export function parseJson(text: string, limits = NO_LIMITS): Json {
  const marked = markExactNumbers(text, limits);
  try {
    if (marked === text) return JSON.parse(text);
    // Validate the original text too. Marking could make invalid JSON valid, and it shifts the positions in errors.
    JSON.parse(text);
    return reviveNumbers(JSON.parse(marked));
  } catch (cause) {
    // The parser's own message quotes the text, which may hold a token.
    const position = /at position (\d+)/.exec((cause as Error).message)?.[1];
    const place = position ? ` at character ${Number(position) + 1}` : "";
    throw new Refusal("invalid_argument", `The body is not valid JSON${place}: check its quotes, commas and brackets.`);
  }
}

/** Stops at `levels`, so it also terminates for a circular value, which a YAML alias can create. */
export function isNestedTooDeep(value: unknown, levels = MAX_JSON_DEPTH): boolean {
  if (!Array.isArray(value) && !isJsonObject(value)) return false;
  return levels === 0 || Object.values(value).some((inner) => isNestedTooDeep(inner, levels - 1));
}

export function nestedTooDeep(): Refusal {
  return new Refusal("too_large", `The JSON is nested more than ${MAX_JSON_DEPTH} levels deep: flatten it.`);
}

/** Wraps each inexact number in a marked string. It also checks the limits, before any parser sees the text. */
function markExactNumbers(text: string, limits: Limits): string {
  const token = /["[\]{}tfn]|-?\d[\d.eE+-]*/g;
  let [marked, copied, depth, values, exactNumbers] = ["", 0, 0, 0, 0];
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [found] = match;
    if (found === "]" || found === "}") depth--;
    else if (++values > limits.values) throw tooMany(limits.values, "keys and values");
    else if (found === '"') token.lastIndex = endOfString(text, token.lastIndex);
    else if (found === "[" || found === "{") {
      if (++depth > limits.depth) throw nestedTooDeep();
    } else if (needsExactNumber(found)) {
      if (++exactNumbers > limits.exactNumbers) throw tooMany(limits.exactNumbers, "numbers that a double cannot hold");
      marked += `${text.slice(copied, match.index)}"${MARK}${found}"`;
      copied = token.lastIndex;
    }
  }
  return marked + text.slice(copied);
}

/** Turns marked strings into `ExactNumber`s. This is many times faster than a reviver in `JSON.parse`. */
function reviveNumbers(value: Json): Json {
  if (typeof value === "string") return value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value;
  if (Array.isArray(value)) return value.map(reviveNumbers);
  if (isJsonObject(value)) for (const [key, item] of Object.entries(value)) value[key] = reviveNumbers(item);
  return value;
}

function needsExactNumber(token: string): boolean {
  if (token.length <= ALWAYS_SAFE_LENGTH && !token.includes("e") && !token.includes("E")) return false;
  return isNumber(token) && !isSafeNumber(token);
}

function tooMany(max: number, things: string): Refusal {
  return new Refusal("too_large", `The JSON has over ${max.toLocaleString("en")} ${things}: send it in smaller parts.`);
}

function endOfString(text: string, start: number): number {
  for (let index = start; index < text.length; index++) {
    if (text[index] === "\\") index++;
    else if (text[index] === '"') return index + 1;
  }
  return text.length;
}

/** Removes the white space between tokens without parsing the numbers, which would round large ones. */
export function compactJson(json: string): string {
  return json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, "$1");
}
