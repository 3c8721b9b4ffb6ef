import type { Card, Issue } from "../../../../libs/contracts/index.js";
import type { IssueRow, TextsRow } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";
import { fieldValuesOf } from "./fields.js";
import { LANES } from "./statuses.js";

/** What a listing reads of each row: enough for its card, and for the page token. */
export const CARD_COLUMNS = [
  "id",
  "title",
  "issue_type",
  "priority",
  "assignee",
  "labels",
  "edges_out",
  "edges_in",
  "ready",
  "lane",
  "category",
  "impact",
  "rank",
] as const;

export type CardRow = Pick<IssueRow, (typeof CARD_COLUMNS)[number]>;

export function toCard(row: CardRow): Card {
  return {
    id: row.id,
    title: row.title,
    type: row.issue_type,
    priority: String(row.priority),
    assignee: row.assignee,
    labels: [...row.labels],
    blocked_by: row.edges_out,
    blocks: row.edges_in,
    ready: row.ready,
    lane: LANES[row.lane] ?? "",
    category: row.category,
  };
}

export function toIssue(row: IssueRow, texts: TextsRow): Issue {
  const { id, category, created_by, created_at, started_at, updated_at, closed_at, version, ready } = row;
  return {
    ...fieldValuesOf(row, texts),
    id,
    category,
    created_by,
    created_at,
    started_at,
    updated_at,
    closed_at,
    close_reason: texts.close_reason,
    labels: [...row.labels],
    flags: [...row.flags],
    version,
    ready,
    lane: LANES[row.lane] ?? "",
  };
}

/** The whole issue as it now stands. */
export async function presentIssue(state: TrackerState, id: string): Promise<Issue> {
  const issue = await state.issue(id);
  return toIssue(issue, await state.textsOf(issue));
}
