import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../contracts/refusal.js";
import { hasLetterOrDigit } from "./secret-lines.js";
import { TextFinder } from "./text-finder.js";

const MIN_TEXT_LENGTH = 8;
const MAX_TEXT_LENGTH = 16_384;

/** The fields and columns that Muster refers to things by, or decides by. Changing one would break the data around it. */
const STRUCTURAL_ENDING = /(?:^|_)(?:ids?|keys?|at|until|since|hash|digest|commit|tree|blob|status|state|type|by)$/;
const STRUCTURAL_NAMES = new Set(
  `$case account action actor attestation category day epoch event fingerprint forge kind lane outcome prefix rank
  repository retry_after role severity source stream subscribers timestamp traceparent verdict`.split(/\s+/),
);
/** Named like an id, and free text. */
const FREE_TEXT = new Set(["spec_id", "other_keys"]);
/** These texts are JSON that Muster reads again. */
const JSON_FIELDS = new Set(["record", "raw", "metadata", "other_keys"]);

/** Returns the text to look for, without the white space around it. No refusal repeats the text. */
export function readRedactedText(given: string): string {
  const text = given.trim();
  if (text.length > MAX_TEXT_LENGTH)
    throw new Refusal("too_large", `The text is over ${MAX_TEXT_LENGTH} characters: redact it in parts.`);
  if (text.length >= MIN_TEXT_LENGTH && hasLetterOrDigit(text) && !markerOf("").includes(text.toLowerCase()))
    return text;
  const message = `The text is too short or too plain to be told from other text: give at least ${MIN_TEXT_LENGTH} characters, with what stands around the secret if need be.`;
  throw new Refusal("invalid_argument", message, { field: "text" });
}

/** The id keeps two names apart, such as two memories' slugs, that differed only in their secrets. */
function markerOf(redactionId: string): string {
  return `[redacted ${redactionId}]`;
}

/** Removes one text from messages and rows of any type. */
export class Redactor {
  /** The structural fields in which the text has been seen, and left. */
  readonly blockedFields = new Set<string>();
  readonly #inText: TextFinder;
  readonly #inBytes: TextFinder;
  readonly #marker: string;

  constructor(text: string, redactionId: string) {
    this.#inText = new TextFinder(text);
    this.#inBytes = new TextFinder(text, (form) => Buffer.from(form).toString("latin1"));
    this.#marker = markerOf(redactionId);
  }

  /** Returns a copy without the text, or `value` itself if it does not hold the text. */
  redact<Value>(value: Value, field = ""): Value {
    if (typeof value === "string") return this.#redactText(value, field) as Value;
    if (value instanceof Uint8Array) return this.#redactBytes(value, field) as Value;
    if (typeof value !== "object" || value === null) return value;
    const isList = Array.isArray(value);
    let copy: object | undefined;
    for (const [name, before] of Object.entries(value)) {
      const after: unknown = this.redact(before, isList ? field : name);
      if (!Object.is(after, before))
        copy = Object.assign(copy ?? (isList ? [...value] : { ...value }), { [name]: after });
    }
    return (copy as Value | undefined) ?? value;
  }

  #redactText(value: string, field: string): string {
    const spans = this.#inText.find(value);
    if (spans.length === 0) return value;
    const starts = [0, ...spans.map(([, end]) => end)];
    const redacted = starts.map((start, index) => value.slice(start, spans[index]?.[0])).join(this.#marker);
    const breaksJson = JSON_FIELDS.has(field) && !keepsShape(value, redacted, field);
    if (!isStructural(field) && !breaksJson) return redacted;
    this.blockedFields.add(field);
    return value;
  }

  /** Bytes may be an encoded message of any type, which stays valid as long as its lengths do. */
  #redactBytes(value: Uint8Array, field: string): Uint8Array {
    const copy = Buffer.from(value);
    // A stored response may repeat a title that was cut. It is only a copy, so masking too much of it loses nothing.
    const spans = this.#inBytes.find(copy.toString("latin1"), field === "response");
    for (const [start, end] of spans) copy.fill("*", start, end);
    return spans.length > 0 ? copy : value;
  }
}

function isStructural(field: string): boolean {
  return STRUCTURAL_NAMES.has(field) || (STRUCTURAL_ENDING.test(field) && !FREE_TEXT.has(field));
}

/** Whether JSON is still JSON. An imported line must also keep its keys, which Muster reads it by. */
function keepsShape(before: string, after: string, field: string): boolean {
  const shapeOf = (text: string): string[] | undefined => {
    try {
      const parsed: object = Object(JSON.parse(text));
      return field === "record" ? Object.keys(parsed) : [];
    } catch {
      return undefined;
    }
  };
  return isDeepStrictEqual(shapeOf(before), shapeOf(after));
}
