import type { Card, Issue } from "../../../../libs/contracts/index.js";
import { LANES } from "../../../../libs/domain/issues/vocabulary.js";
import type { IssueRow, TextsRow } from "../rows/issue.js";
import { fieldValuesOf } from "./fields.js";

/** The columns that a listing reads: those of a `Card` message, and those that a page token needs. */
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
    ...fieldValuesOf(row, texts),
    deliver: row.deliver || undefined,
    report: texts.report || undefined,
  };
}
