import type { IssueFilter } from "../../contracts/index.js";
import { quote } from "../../contracts/refusal.js";
import { flagName, type OptionDefinitions, type OptionValues } from "../framework/command.js";
import { UsageError } from "../framework/usage-error.js";
import { LIST_FILTER_OPTIONS } from "./reading.js";
import { splitList } from "./split-list.js";

type FilterFlags = Partial<OptionValues<typeof LIST_FILTER_OPTIONS>>;

/** Builds a request's filter from a command's options. */
export function issueFilter(flags: FilterFlags): Partial<IssueFilter> {
  const { type, assignee, parent, words, query, updatedSince } = flags;
  const list = (values: readonly string[] = []): string[] | undefined =>
    values.length > 0 ? splitList(values) : undefined;
  return {
    statuses: list(flags.status),
    priorities: list(flags.priority),
    labels: list(flags.label),
    ready: flags.ready || undefined,
    unassigned: flags.unassigned || undefined,
    updated_since: updatedSince,
    q: query,
    ...{ type, assignee, parent, words },
  };
}

export function isFiltered(flags: FilterFlags): boolean {
  return Object.values(issueFilter(flags)).some(Boolean);
}

/** Builds a filter from the values of `--where`. Each is `KEY=VALUE`, or a bare key for a flag such as `ready`. */
export function filterOfConditions(conditions: readonly string[]): Partial<IssueFilter> {
  const options = Object.entries(LIST_FILTER_OPTIONS as OptionDefinitions);
  const flags: Record<string, boolean | string | string[]> = {};
  for (const condition of conditions) {
    const [, key = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(condition) ?? [];
    const [name, option] = options.find(([known]) => flagName(known) === key.trim().replaceAll("_", "-")) ?? [];
    const refuse = (advice: string): UsageError => new UsageError(`--where ${quote(condition)} is invalid: ${advice}.`);
    if (!name || !option) throw refuse(`start it with one of ${options.map(([known]) => flagName(known)).join(", ")}`);
    const earlier = flags[name];
    if (option.type === "flag") {
      if (value !== undefined && value !== "true") throw refuse(`write just ${key}`);
      flags[name] = true;
    } else if (value === undefined || splitList([value]).length === 0) {
      // An empty value, as from an unset variable, would match more issues than were meant.
      throw refuse(`give a value, as in ${key}=VALUE`);
    } else if (option.type === "list") {
      flags[name] = [...(Array.isArray(earlier) ? earlier : []), value];
    } else {
      if (earlier !== undefined) throw refuse(`give ${key} only once`);
      flags[name] = value;
    }
  }
  return issueFilter(flags);
}
