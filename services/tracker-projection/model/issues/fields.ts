import { readDuration } from "../../../../libs/contracts/duration.js";
import type { IssueFields, TrackerSettings } from "../../../../libs/contracts/index.js";
import { compactJson } from "../../../../libs/contracts/json-text.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../../libs/domain/issues/read-time.js";
import { readPriority, WORK_TYPES } from "../../../../libs/domain/issues/vocabulary.js";
import type { IssueRow, TextsRow } from "../../store/tables.js";
import { withinLimit } from "../arguments.js";
import { timeOfMs } from "../time.js";
import { BUILT_IN_STATUSES, BUILT_IN_TYPES, knownCategory, statusSpelling } from "./statuses.js";

export type FieldName = keyof IssueFields;
export type FieldValues = { readonly [Name in FieldName]-?: string };

export interface FieldContext {
  readonly settings: TrackerSettings;
  readonly now: number;
}

/** Gives a field's value as it is stored, or what is wrong with it. */
type Reader = (text: string, context: FieldContext) => string | { fault: string };

const asGiven: Reader = (text) => text;
const trimmed: Reader = (text) => text.trim();

const READERS: Readonly<Record<FieldName, Reader>> = {
  title: (text) => text.trim() || { fault: "title is blank: say in one line what the issue is about" },
  description: asGiven,
  design: asGiven,
  acceptance_criteria: asGiven,
  notes: asGiven,
  status: (text, { settings }) =>
    [text.trim(), statusSpelling(text)].find((status) => knownCategory(status, settings)) ?? {
      fault: `status ${quote(text)} is unknown: use one of ${[...BUILT_IN_STATUSES.keys(), ...Object.keys(settings.statuses)].join(", ")}, or add it with "muster config status"`,
    },
  issue_type: (text, { settings }) =>
    [text.trim(), text.trim().toLowerCase()].find(
      (type) => settings.types.includes(type) || BUILT_IN_TYPES.includes(type),
    ) ?? {
      fault: `type ${quote(text)} is unknown: use one of ${[...WORK_TYPES, ...settings.types].join(", ")}, or add it with "muster config type"`,
    },
  priority: (text) =>
    readPriority(text)?.toString() ?? {
      fault: `priority ${quote(text)} is unknown: use 0 (the highest) to 4, or P0 to P4`,
    },
  assignee: trimmed,
  owner: trimmed,
  estimated_minutes: (text) =>
    /^\d{0,9}$/.test(text.trim())
      ? text.trim().replace(/^0+(?=\d)/, "")
      : { fault: `estimated_minutes ${quote(text)} is no estimate: give a whole number of minutes` },
  external_ref: trimmed,
  spec_id: trimmed,
  defer_until: (text, { now }) => {
    const spelled = text.trim();
    if (spelled === "") return "";
    // A bare number could as well be a year, so a duration needs its unit or its sign.
    const delay = /^\d+$/.test(spelled) ? undefined : readDuration(spelled.replace(/^\+/, ""));
    if (delay !== undefined) return timeOfMs(now + delay);
    return (
      readTimeOrDate(spelled) ?? {
        fault: `defer_until ${quote(text)} is no time: write it like 2030-01-31, 2030-01-31T09:00:00Z or +2h`,
      }
    );
  },
  metadata: (text) => {
    try {
      return text.trim() === "" || JSON.parse(text) === null ? "" : compactJson(text);
    } catch {
      return { fault: "metadata is not JSON: give any JSON value" };
    }
  },
};

export const FIELD_NAMES = Object.keys(READERS) as FieldName[];

/**
 * Checks and normalises the fields that a caller gave, and drops those that would change nothing.
 * All that are at fault are named in one refusal.
 */
export function readFields(given: IssueFields | undefined, context: FieldContext, current?: FieldValues): IssueFields {
  const fields: IssueFields = {};
  const faults = new Map<FieldName, string>();
  for (const name of FIELD_NAMES) {
    const text = given?.[name];
    // An imported value stays acceptable as it is, even one that a caller could not have set.
    if (text === undefined || text === current?.[name]) continue;
    const value = READERS[name](withinLimit(name, text), context);
    if (typeof value !== "string") faults.set(name, value.fault);
    else if (value !== (current?.[name] ?? "")) fields[name] = value;
  }
  if (faults.size === 0) return fields;
  throw new Refusal("invalid_issue", `The ${[...faults.values()].join("; and the ")}.`, {
    fields: [...faults.keys()].join(","),
  });
}

/** Trims labels and drops repeats. */
export function readLabels(given: readonly string[]): string[] {
  const labels = [...new Set(given.map((label) => withinLimit("label", label.trim())))];
  if (!labels.includes("")) return labels;
  throw new Refusal("invalid_issue", "A label is blank: give it a name, or leave it out.", { fields: "labels" });
}

export function fieldValuesOf(issue: IssueRow, texts: TextsRow): FieldValues {
  const { title, status, issue_type, assignee, owner, estimated_minutes, external_ref, spec_id, defer_until } = issue;
  const { description, design, acceptance_criteria, notes, metadata } = texts;
  return {
    title,
    description,
    design,
    acceptance_criteria,
    notes,
    status,
    issue_type,
    priority: String(issue.priority),
    assignee,
    owner,
    estimated_minutes,
    external_ref,
    spec_id,
    defer_until,
    metadata,
  };
}

/** The names of the fields that are present. */
export function namedFields<Fields extends object>(fields: Fields | undefined): (keyof Fields & string)[] {
  return Object.entries(fields ?? {}).flatMap(([name, value]) =>
    value === undefined ? [] : (name as keyof Fields & string),
  );
}
