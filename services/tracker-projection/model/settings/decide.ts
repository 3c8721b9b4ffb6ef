import { isDeepStrictEqual } from "node:util";
import { invalid } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { TrackerSettings, UpdateSettingsRequest } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import { invalidField, withinLimit } from "../arguments.js";
import { BUILT_IN_STATUSES, BUILT_IN_TYPES, readCategory } from "../issues/statuses.js";

export type SettingsChange = Pick<
  UpdateSettingsRequest,
  "statuses" | "types" | "require_criteria" | "stale_after_days" | "close_epics"
>;

const MAX_ADDED = 200;

export function decideSettings(current: TrackerSettings, change: SettingsChange): EventBody[] {
  const { require_criteria = current.require_criteria, stale_after_days = current.stale_after_days } = change;
  if (stale_after_days < 1) throw invalid("stale_after_days", `is ${stale_after_days}: give 1 or more`);
  const added = Object.entries(change.statuses).flatMap(([name, category]) => readStatus(name, category));
  const statuses = { ...current.statuses, ...Object.fromEntries(added) };
  const types = [...new Set([...current.types, ...change.types.map((type) => readName("issue_type", type))])].filter(
    (type) => !BUILT_IN_TYPES.includes(type),
  );
  if (Math.max(types.length, Object.keys(statuses).length) > MAX_ADDED) {
    throw new Refusal("too_large", `A repository can add ${MAX_ADDED} statuses and as many types: use labels instead.`);
  }
  const { close_epics: closedEpics, ...others } = current;
  const close_epics = change.close_epics ?? closedEpics;
  const rules = { statuses, types, require_criteria, stale_after_days };
  const settings = { ...rules, ...(close_epics && { close_epics }) };
  return isDeepStrictEqual(rules, others) && !close_epics === !closedEpics
    ? []
    : [{ $case: "tracker_settings_changed", value: { settings } }];
}

function readStatus(name: string, categoryName: string): [string, string][] {
  const [status, category] = [readName("status", name), readCategory(categoryName)];
  if (!category)
    throw invalidField("statuses", `${quote(categoryName)} is not a category: use open, in_progress or closed.`);
  if (BUILT_IN_STATUSES.get(status) === category) return [];
  if (BUILT_IN_STATUSES.has(status) || status === TOMBSTONE) {
    throw invalidField("statuses", `The status ${status} is built in and cannot be moved: add one with another name.`);
  }
  return [[status, category]];
}

function readName(field: "status" | "issue_type", text: string): string {
  const name = withinLimit(field, text.trim());
  if (name === "") throw invalidField(field, `The ${field.replace("issue_", "")} is blank: give it a name.`);
  return name;
}
