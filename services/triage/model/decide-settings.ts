import { invalid, oneOf, within } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { type TriageRule, TriageSettings } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { AGENT_ROLES, VERDICTS } from "../../../libs/domain/triage/classify.js";
import { GUARD_NAMES } from "../../../libs/domain/triage/guards.js";

const MAX_ENTRIES = 200;
const MAX_LENGTH = 200;

/** Validates settings, and returns them with names trimmed and duplicates removed. */
export function checkSettings(settings: TriageSettings | undefined): TriageSettings {
  if (!settings) throw invalid("settings", "is missing: give all of them, as GetTriageSettings does");
  if (settings.budget < 0) throw invalid("budget", "is below 0: give 1 or more, or 0 for the default");
  if (settings.rules.length > MAX_ENTRIES) throw invalid("rules", `has over ${MAX_ENTRIES} entries: remove some`);
  const rules = settings.rules.map(checkRule);
  const repeat = rules.find(({ name }, index) => rules.findIndex((other) => other.name === name) < index);
  if (repeat) throw invalid("rules", `has two named ${quote(repeat.name)}: rename or remove one`);
  return {
    ...settings,
    rules,
    disabled_guards: [...new Set(settings.disabled_guards)].map((name) => oneOf("A guard", name, GUARD_NAMES)),
    trusted_actors: checkList("trusted_actors", settings.trusted_actors),
  };
}

function checkRule(rule: TriageRule): TriageRule {
  const name = within("A rule's name", rule.name.trim(), MAX_LENGTH);
  if (name === "") throw invalid("rules", "has one without a name: name it, so that a verdict can point to it");
  const field = (part: string): string => `The ${part} of the rule ${quote(name)}`;
  const verdict = oneOf(field("verdict"), rule.verdict, VERDICTS);
  if (verdict !== "agent" && rule.role !== "") throw invalid(field("role"), "is for the verdict agent: leave it out");
  return {
    name,
    reasons: checkList(field("reasons"), rule.reasons),
    actors: checkList(field("actors"), rule.actors),
    labels: checkList(field("labels"), rule.labels),
    kind: oneOf(field("kind"), rule.kind, ["", "issue", "pr"]),
    title: within(field("title"), rule.title, MAX_LENGTH),
    verdict,
    role: verdict === "agent" ? oneOf(field("role"), rule.role, AGENT_ROLES) : "",
  };
}

function checkList(field: string, given: readonly string[]): string[] {
  if (given.length > MAX_ENTRIES) throw invalid(field, `has over ${MAX_ENTRIES} entries: remove some`);
  if (given.some((word) => word.trim() === "")) throw invalid(field, "has a blank entry: remove it");
  return [...new Set(given.map((word) => within(field, word.trim(), MAX_LENGTH)))];
}

/** Refuses a stale version. Settings that are unchanged produce no event. */
export function decideSettings(wanted: TriageSettings, current: TriageSettings): EventBody[] {
  if (wanted.version !== current.version) {
    const message = `The settings are at version ${current.version}, not ${wanted.version}: read them again, and repeat the change.`;
    throw new Refusal("version_conflict", message, { version: String(current.version) });
  }
  if (Buffer.compare(TriageSettings.encode(wanted).finish(), TriageSettings.encode(current).finish()) === 0) return [];
  return [{ $case: "triage_settings_changed", value: { settings: { ...wanted, version: current.version + 1 } } }];
}
