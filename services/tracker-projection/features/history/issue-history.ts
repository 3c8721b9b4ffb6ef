import { sql } from "kysely";
import { z } from "zod";
import type { GetIssueResponse, HistoryEntry } from "../../../../libs/contracts/index.js";
import { writePageToken } from "../../../../libs/contracts/paging.js";
import type { HistoryRow } from "../../model/rows/history.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { Snapshot } from "../../store/snapshot.js";
import { type HistoryQuery, historyAt, readPage, toComment, toHistoryEntry } from "./queries.js";

/** The page token, which identifies the oldest entry of the previous page. */
export const historyToken = z.object({ ref: z.string(), at: z.string(), position: z.int(), part: z.int32() });

type RecentHistory = Pick<
  GetIssueResponse,
  "comments" | "comments_truncated" | "history" | "history_truncated" | "history_page_token"
>;

const NEWEST_FIRST = "at desc, position desc, part desc";
const MAX_RECENT = 200;

const ofIssue = (snapshot: Snapshot, { key }: IssueRow): HistoryQuery =>
  historyAt(snapshot).where("issue_key", "=", key);

/** Returns the newest entries that are older than `before`, oldest first, and the token for the next older page. */
export async function readHistoryPage(
  snapshot: Snapshot,
  issue: IssueRow,
  limit: number,
  before?: z.infer<typeof historyToken>,
): Promise<{ rows: HistoryRow[]; token: string }> {
  const all = ofIssue(snapshot, issue);
  const query = before
    ? all.where(sql<boolean>`(at, position, part) < (${before.at}, ${before.position}, ${before.part})`)
    : all;
  const { rows, hasMore } = await readPage(snapshot, query, NEWEST_FIRST, limit);
  const { at, position, part } = rows.at(-1) ?? {};
  return { rows: rows.reverse(), token: hasMore ? writePageToken({ ref: snapshot.ref, at, position, part }) : "" };
}

/** Returns an issue's most recent history entries and comments. */
export async function readRecentHistory(snapshot: Snapshot, issue: IssueRow): Promise<RecentHistory> {
  const { rows, token } = await readHistoryPage(snapshot, issue, MAX_RECENT);
  const comments = token
    ? await readPage(snapshot, ofIssue(snapshot, issue).where("kind", "=", "comment"), NEWEST_FIRST, MAX_RECENT)
    : { rows: rows.filter(({ kind }) => kind === "comment").reverse(), hasMore: false };
  return {
    comments: comments.rows.reverse().map(toComment),
    comments_truncated: comments.hasMore,
    history: rows.map(toHistoryEntry),
    history_truncated: token !== "",
    history_page_token: token,
  };
}

/** Returns an issue's first change and its most recent changes. */
export async function readStory(snapshot: Snapshot, issue: IssueRow): Promise<HistoryEntry[]> {
  const changes = ofIssue(snapshot, issue).where("kind", "=", "change");
  const { rows, hasMore } = await readPage(snapshot, changes, NEWEST_FIRST, 50);
  const first = hasMore ? (await readPage(snapshot, changes, "at, position, part", 1)).rows : [];
  return [...first, ...rows.reverse()].map(toHistoryEntry);
}
