import type { HistoryEntry } from "../../contracts/index.js";
import type { Lines } from "../framework/report.js";
import type { Style } from "../terminal/style.js";
import { table } from "../terminal/table.js";
import { indented, localTime } from "./text.js";

/** An account and, if it named one, its agent. */
export function actorName(account: string, agent: string): string {
  return agent ? `${account} (${agent})` : account;
}

/** Returns one row for each entry, with its comment or reason below. `ids` adds a column for the issue. */
export function historyLines(
  entries: readonly HistoryEntry[],
  style: Style,
  { indent = "", ids = false } = {},
): Lines[] {
  const rows = entries.map((entry) => [
    style.dim(localTime(entry.created_at)),
    ids ? style.id(entry.issue_id) : "",
    entry.summary,
  ]);
  return table(rows, style, { indent, whole: true }).map((row, index) => [
    row,
    indented(entries[index]?.text ?? "", style, `${indent}    `),
  ]);
}
