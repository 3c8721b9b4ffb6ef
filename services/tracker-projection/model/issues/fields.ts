import { readDuration } from "../../../../libs/contracts/duration.js";
import type { IssueFields } from "../../../../libs/contracts/index.js";
import { compactJson } from "../../../../libs/contracts/json-text.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../../libs/domain/issues/read-time.js";
import { readDeliver, readPriority, WORK_TYPES } from "../../../../libs/domain/issues/vocabulary.js";
import { withinLimit } from "../arguments.js";
import type { CommandContext } from "../command-context.js";
import type { IssueRow, TextsRow } from "../rows/issue.js";
import { timeOfMs } from "../time.js";
import { BUILT_IN_STATUSES, BUILT_IN_TYPES, knownCategory, normalizeStatus } from "./statuses.js";

export type FieldName = keyof IssueFields;
export type FieldValues = { readonly [Name in FieldName]-?: string };

export type FieldContext = Pick<CommandContext, "settings" | "now">;

/** Returns a field's value as it will be stored, or what is wrong with the text. */
type FieldParser = (text: string, context: FieldContext) => string | { problem: string };

const unchanged: FieldParser = (text) => text;
const trimmed: FieldParser = (text) => text.trim();

const PARSERS: Readonly<Record<FieldName, FieldParser>> = {
  title: (text) => text.trim() || { problem: "title is blank: say in one line what the issue is about" },
  description: unchanged,
  design: unchanged,
  acceptance_criteria: unchanged,
  notes: unchanged,
  status: (text, { settings }) =>
    [text.trim(), normalizeStatus(text)].find((status) => knownCategory(status, settings)) ?? {
      problem: `status ${quote(text)} is unknown: use one of ${[...BUILT_IN_STATUSES.keys(), ...Object.keys(settings.statuses)].join(", ")}, or add it with "muster config status"`,
    },
  issue_type: (text, { settings }) =>
    [text.trim(), text.trim().toLowerCase()].find(
      (type) => settings.types.includes(type) || BUILT_IN_TYPES.includes(type),
    ) ?? {
      problem: `type ${quote(text)} is unknown: use one of ${[...WORK_TYPES, ...settings.types].join(", ")}, or add it with "muster config type"`,
    },
  priority: (text) =>
    readPriority(text)?.toString() ?? {
      problem: `priority ${quote(text)} is unknown: use 0 (the highest) to 4, or P0 to P4`,
    },
  assignee: trimmed,
  owner: trimmed,
  estimated_minutes: (text) =>
    /^\d{0,9}$/.test(text.trim())
      ? text.trim().replace(/^0+(?=\d)/, "")
      : { problem: `estimated_minutes ${quote(text)} is invalid: give a whole number of minutes` },
  external_ref: trimmed,
  spec_id: trimmed,
  defer_until: (text, { now }) => {
    const input = text.trim();
    if (input === "") return "";
    // A bare number could be a year, so a duration needs a unit or a `+`.
    const delay = /^\d+$/.test(input) ? undefined : readDuration(input.replace(/^\+/, ""));
    if (delay !== undefined) return timeOfMs(now + delay);
    return (
      readTimeOrDate(input) ?? {
        problem: `defer_until ${quote(text)} is not a time: write it like 2030-01-31, 2030-01-31T09:00:00Z or +2h`,
      }
    );
  },
  metadata: (text) => {
    try {
      return text.trim() === "" || JSON.parse(text) === null ? "" : compactJson(text);
    } catch {
      return { problem: "metadata is not JSON: give any JSON value" };
    }
  },
  deliver: (text) => readDeliver(text) ?? { problem: `deliver ${quote(text)} is unknown: use change, plan or report` },
  report: unchanged,
};

export const FIELD_NAMES = Object.keys(PARSERS) as FieldName[];

/**
 * Validates and normalizes the fields that a caller gave, and drops those that equal their `current` value. All invalid
 * fields are reported in one error.
 */
export function readFields(given: IssueFields | undefined, context: FieldContext, current?: FieldValues): IssueFields {
  const fields: IssueFields = {};
  const problems = new Map<FieldName, string>();
  for (const name of FIELD_NAMES) {
    const text = given?.[name];
    // An unchanged value is not validated, because an import may have set one that a caller could not.
    if (text === undefined || text === current?.[name]) continue;
    const value = PARSERS[name](withinLimit(name, text), context);
    if (typeof value !== "string") problems.set(name, value.problem);
    else if (value !== (current?.[name] ?? "")) fields[name] = value;
  }
  if (problems.size === 0) return fields;
  throw new Refusal("invalid_issue", `The ${[...problems.values()].join("; and the ")}.`, {
    fields: [...problems.keys()].join(","),
  });
}

/** Trims labels and removes duplicates. */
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
    deliver: issue.deliver,
    report: texts.report,
  };
}

/** The names of the fields that are not undefined. */
export function namedFields<Fields extends object>(fields: Fields | undefined): (keyof Fields & string)[] {
  const names = Object.keys(fields ?? {}) as (keyof Fields & string)[];
  return names.filter((name) => fields?.[name] !== undefined);
}
