import type { IssueFilter } from "../../contracts/index.js";

type FilterFlags = Partial<Omit<IssueFilter, "q">> & { readonly query?: string };

/** Builds a request's filter from a command's options. */
export function issueFilter(flags: FilterFlags): Partial<IssueFilter> {
  const { status, type, priority, assignee, label, query, ready } = flags;
  return { status, type, priority, assignee, label, q: query, ready };
}

export function isFiltered(flags: FilterFlags): boolean {
  return Object.values(issueFilter(flags)).some(Boolean);
}
