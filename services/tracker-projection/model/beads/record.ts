import { isDeepStrictEqual } from "node:util";
import { parse as parseLossless } from "lossless-json";
import type { Comment } from "../../../../libs/contracts/index.js";
import {
  IMPORT_ONLY_FIELDS,
  type IssueRecord,
  type RecordField,
  type RecordValues,
} from "../../../../libs/domain/beads/issue-record.js";
import { FIELD_NAMES, fieldValuesOf } from "../issues/fields.js";
import type { IssueRow, TextsRow } from "../rows/issue.js";
import { sortableTime } from "../time.js";

export const RECORD_FIELDS: readonly RecordField[] = [...FIELD_NAMES, ...IMPORT_ONLY_FIELDS];

const TIME_FIELDS: readonly RecordField[] = ["created_at", "started_at", "updated_at", "closed_at", "defer_until"];

export function valuesOf(issue: IssueRow, texts: TextsRow): RecordValues {
  const { created_by, created_at, started_at, updated_at, closed_at } = issue;
  const past = { created_by, created_at, started_at, updated_at, closed_at, close_reason: texts.close_reason };
  return { flags: issue.flags.join(","), ...fieldValuesOf(issue, texts), ...past };
}

const EMPTY_VALUES = Object.freeze(Object.fromEntries(RECORD_FIELDS.map((field) => [field, ""]))) as RecordValues;

/** The record of an issue that does not exist. */
export function emptyRecord(id: string): IssueRecord {
  return { id, values: EMPTY_VALUES, labels: [], edges: [], comments: [] };
}

/** Whether two values of a field are equal, ignoring how a time or JSON is formatted. */
export function sameValue(field: RecordField, a: string, b: string): boolean {
  if (a === b || a === "" || b === "") return a === b;
  if (TIME_FIELDS.includes(field)) return sortableTime(a) === sortableTime(b);
  return field === "metadata" && sameJson(a, b);
}

/** Whether two texts are the same JSON value. Numbers that are too long for a double are compared exactly. */
export function sameJson(a: string, b: string): boolean {
  if (a === b) return true;
  if (!isDeepStrictEqual(JSON.parse(a), JSON.parse(b))) return false;
  const options = { onDuplicateKey: ({ newValue }: { newValue: unknown }): unknown => newValue };
  return !/\d{16}/.test(a + b) || isDeepStrictEqual(parseLossless(a, null, options), parseLossless(b, null, options));
}

/**
 * Ignores the comment's id, which differs between copies of a tracker, and fractions of a second, which beads may drop.
 */
export function commentIdentity({ author, created_at, text }: Comment): string {
  return JSON.stringify([author, created_at.slice(0, 19), text]);
}

/** Returns the items of `some` that are not in `others`. Each item of `others` matches only once. */
export function missingFrom<Item>(
  some: readonly Item[],
  others: readonly Item[],
  identity: (item: Item) => string,
): Item[] {
  const available = new Map<string, number>();
  for (const other of others.map(identity)) available.set(other, (available.get(other) ?? 0) + 1);
  return some.filter((item) => {
    const left = available.get(identity(item)) ?? 0;
    available.set(identity(item), left - 1);
    return left <= 0;
  });
}
