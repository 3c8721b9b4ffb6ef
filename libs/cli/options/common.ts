import { WORK_TYPES } from "../../domain/issues/vocabulary.js";
import type { OptionDefinitions, OptionValues } from "../framework/command.js";

export const PRIORITIES = ["0", "1", "2", "3", "4"];

export const ref = { type: "text", value: "REF", summary: "read as of a position, an RFC 3339 time or a tag" } as const;
export const limit = { type: "integer", short: "n", value: "N", summary: "show at most this many" } as const;
export const pageToken = { type: "text", value: "TOKEN", summary: "continue where the last page ended" } as const;
export const lease = {
  type: "text",
  value: "LEASE",
  summary: "the claim's lease, if it was not taken in this folder",
} as const;
export const force = {
  type: "flag",
  summary: "act without the claim's lease (for its holder's account, or a maintainer)",
} as const;
export const reason = { type: "text", short: "r", summary: "why, for the history" } as const;
export const appendNotes = { type: "text", summary: "add a line to the notes (- reads stdin)" } as const;

export const PAGE_OPTIONS = { limit, pageToken } as const;

/** The filters that make sense for ready work too. */
export const FILTER_OPTIONS = {
  type: { type: "text", short: "t", value: "TYPE", summary: "only this type", suggestions: WORK_TYPES },
  priority: {
    type: "list",
    short: "p",
    value: "0-4",
    summary: "only these priorities (repeatable, or 0,1)",
    suggestions: PRIORITIES,
  },
  assignee: { type: "text", short: "a", value: "NAME", summary: "only this assignee" },
  unassigned: { type: "flag", summary: "only issues with no assignee" },
  label: {
    type: "list",
    short: "l",
    value: "LABELS",
    summary: "only issues with all of these labels (repeatable, or a,b)",
  },
  parent: { type: "text", value: "ID", summary: "only the children of this issue" },
  updatedSince: {
    type: "text",
    value: "WHEN",
    summary: "only issues changed since a time, a date or a duration such as 2d",
  },
  words: { type: "text", short: "w", summary: "only issues whose id or title has all of these words" },
} as const satisfies OptionDefinitions;

/** The options of a command that can change several issues. */
export const MANY_OPTIONS = {
  where: {
    type: "list",
    value: "KEY=VALUE",
    summary: "choose issues by a filter of `muster list`, such as label=ui (repeatable)",
  },
  preview: { type: "flag", aliases: ["dry-run"], summary: "show what would change, and store nothing" },
} as const satisfies OptionDefinitions;

export type PageOptions = OptionValues<typeof PAGE_OPTIONS>;
export type FilterOptions = OptionValues<typeof FILTER_OPTIONS>;
export type RefOption = OptionValues<{ ref: typeof ref }>;

/** Builds a request's paging fields from a command's options. */
export function page(options: PageOptions): { limit: number | undefined; page_token: string | undefined } {
  return { limit: options.limit, page_token: options.pageToken };
}
