import {
  type DescField,
  type DescMessage,
  fromBinary,
  fromJson,
  type JsonValue,
  ScalarType,
  toBinary,
  toJson,
} from "@bufbuild/protobuf";
import {
  ExactNumber,
  isJsonObject,
  isNestedTooDeep,
  type Json,
  type JsonObject,
  nestedTooDeep,
  parseJson,
  stringifyJson,
} from "../../../libs/contracts/json-text.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";

/** The fields that hold JSON text in protobuf, and the parsed value in the JSON API. */
const HOLDS_JSON_TEXT = new Set([
  "muster.v1.Issue.metadata",
  "muster.v1.IssueFields.metadata",
  "muster.v1.SourceItem.metadata",
  "muster.v1.SourceItem.other_keys",
]);

/** Text fields that people write as numbers. */
const TAKES_NUMBER = new Set(["priority", "estimated_minutes", "ref", "since", "ttl", "wait", "cursor"]);

/** Lists that may be given as their only item. */
const TAKES_ONE = new Set(["muster.v1.CaptureIssueRequest.acceptance_criteria"]);

const INT32_LIMIT = 2 ** 31;

/** Encodes a JSON request as protobuf. An invalid value is refused with the name of its field. */
export function jsonToBytes(message: DescMessage, json: unknown): Uint8Array {
  const canonical = readMessage(message, json, "");
  try {
    return toBinary(message, fromJson(message, canonical));
  } catch (cause) {
    const problem = (cause as Error).message.slice(0, 200).toWellFormed();
    throw new Refusal("invalid_argument", `The request does not fit ${message.name} (${problem}).`, {}, { cause });
  }
}

/** Decodes a response into the API's JSON: snake_case, with zeros written out and null for an absent message. */
export function bytesToJson(message: DescMessage, bytes: Uint8Array): JsonObject {
  const json = toJson(message, fromBinary(message, bytes), { alwaysEmitImplicit: true, useProtoFieldName: true });
  completeMessage(message, json);
  return json as JsonObject;
}

function readMessage(message: DescMessage, json: unknown, path: string): JsonValue {
  if (isWellKnown(message)) return json as JsonValue;
  if (!isJsonObject(json)) throw wrongType(path, json, "an object");
  const fields: Record<string, JsonValue> = {};
  for (const [key, value] of Object.entries(json)) {
    const field = message.fields.find(({ name, jsonName }) => key === name || key === jsonName);
    if (!field) throw unknownField(message, join(path, key));
    const place = join(path, field.name);
    if (field.name in fields) throw invalid(place, "is given twice: keep one spelling of it");
    if (value === undefined) continue;
    if (isJsonText(field)) fields[field.name] = writeJsonText(value);
    else if (value !== null) fields[field.name] = readField(field, value, place);
  }
  return fields;
}

function readField(field: DescField, value: Json, path: string): JsonValue {
  if (field.fieldKind === "list") {
    const items =
      typeof value === "string" && TAKES_ONE.has(`${field.parent.typeName}.${field.name}`) ? [value] : value;
    if (!Array.isArray(items)) throw wrongType(path, value, "a list");
    return items.map((item, index) => readValue(field, item, `${path}[${index}]`));
  }
  if (field.fieldKind === "map") {
    if (!isJsonObject(value)) throw wrongType(path, value, "an object");
    const entries = Object.entries(value).map(([key, item]) => [key, readValue(field, item, `${path}[${quote(key)}]`)]);
    return Object.fromEntries(entries);
  }
  return readValue(field, value, path);
}

/** `fromJson` would refuse the same values, but its messages assume that the reader knows protobuf. */
function readValue(field: DescField, value: Json, path: string): JsonValue {
  if (field.message) return readMessage(field.message, value, path);
  switch (field.scalar) {
    case ScalarType.STRING:
      if (TAKES_NUMBER.has(field.name) && typeof value === "number") return String(value);
      if (typeof value !== "string") throw wrongType(path, value, "a string");
      if (!value.isWellFormed()) throw invalid(path, "holds half of a surrogate pair: send whole characters");
      return value;
    case ScalarType.BOOL:
      if (typeof value !== "boolean") throw wrongType(path, value, "true or false");
      return value;
    case ScalarType.INT32: {
      const number = typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value;
      if (typeof number === "number" && Number.isInteger(number) && Math.abs(number) < INT32_LIMIT) return number;
      throw invalid(path, `is not a whole number up to ${INT32_LIMIT - 1}: give one that is`);
    }
    case ScalarType.BYTES:
      if (typeof value !== "string" || /[^\w+/=\s-]/.test(value)) throw invalid(path, "is not base64: encode it");
      return value;
    default:
      return value instanceof ExactNumber ? value.text : (value as JsonValue);
  }
}

function writeJsonText(value: Json): string {
  if (isNestedTooDeep(value)) throw nestedTooDeep();
  return value === null ? "" : stringifyJson(value);
}

function completeMessage(message: DescMessage, json: Json): void {
  if (isWellKnown(message) || !isJsonObject(json)) return;
  for (const field of message.fields) {
    const value = json[field.name];
    if (value === undefined) {
      if (field.message && !field.oneof) json[field.name] = null;
    } else if (field.message) {
      const items = field.fieldKind === "message" ? [value] : Object.values(value as JsonObject);
      for (const item of items) completeMessage(field.message, item);
    } else if (isJsonText(field)) {
      json[field.name] = value === "" ? null : parseJson(value as string);
    }
  }
}

function isJsonText(field: DescField): boolean {
  return HOLDS_JSON_TEXT.has(`${field.parent.typeName}.${field.name}`);
}

/** Protobuf's well-known types have JSON forms of their own, such as a string for a timestamp. */
function isWellKnown(message: DescMessage): boolean {
  return message.typeName.startsWith("google.protobuf.");
}

function join(path: string, key: string): string {
  return path === "" ? key : `${path}.${key}`;
}

function invalid(path: string, problem: string): Refusal {
  return new Refusal("invalid_argument", `${path || "The request"} ${problem}.`, path ? { field: path } : {});
}

function wrongType(path: string, value: unknown, wanted: string): Refusal {
  return invalid(path, `is ${describeType(value)}: make it ${wanted}`);
}

function describeType(value: unknown): string {
  if (value === null || value === undefined || typeof value === "boolean") return String(value);
  if (Array.isArray(value)) return "a list";
  if (isJsonObject(value)) return "an object";
  return typeof value === "string" ? "a string" : "a number";
}

function unknownField(message: DescMessage, path: string): Refusal {
  const known = message.fields.map(({ name }) => name).join(", ");
  const advice = known === "" ? "this call takes none" : `use one of ${known}`;
  return new Refusal("invalid_argument", `There is no field ${quote(path)}: ${advice}.`);
}
