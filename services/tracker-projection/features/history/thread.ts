import { sql } from "kysely";
import { z } from "zod";
import type { GetIssueResponse, HistoryEntry } from "../../../../libs/contracts/index.js";
import { writePageToken } from "../../../../libs/contracts/paging.js";
import type { Snapshot } from "../../store/snapshot.js";
import type { HistoryRow, IssueRow } from "../../store/tables.js";
import { type HistoryQuery, historyAt, readPage, toHistoryEntry } from "./queries.js";

/** The oldest entry of the page before. */
export const threadPlace = z.object({ ref: z.string(), at: z.string(), position: z.int(), part: z.int32() });

type Thread = Pick<
  GetIssueResponse,
  "comments" | "comments_truncated" | "history" | "history_truncated" | "history_page_token"
>;

const NEWEST_FIRST = "at desc, position desc, part desc";
const THREAD_LENGTH = 200;

const ofIssue = (snapshot: Snapshot, { key }: IssueRow): HistoryQuery =>
  historyAt(snapshot).where("issue_key", "=", key);

/** The newest entries before a place, oldest first, and the token for those before them. */
export async function readHistoryPage(
  snapshot: Snapshot,
  issue: IssueRow,
  limit: number,
  before?: z.infer<typeof threadPlace>,
): Promise<{ rows: HistoryRow[]; token: string }> {
  const all = ofIssue(snapshot, issue);
  const query = before
    ? all.where(sql<boolean>`(at, position, part) < (${before.at}, ${before.position}, ${before.part})`)
    : all;
  const { rows, hasMore } = await readPage(snapshot, query, NEWEST_FIRST, limit);
  const { at, position, part } = rows.at(-1) ?? {};
  return { rows: rows.reverse(), token: hasMore ? writePageToken({ ref: snapshot.ref, at, position, part }) : "" };
}

/** The newest part of an issue's history and of its comments. */
export async function readThread(snapshot: Snapshot, issue: IssueRow): Promise<Thread> {
  const { rows, token } = await readHistoryPage(snapshot, issue, THREAD_LENGTH);
  const comments = token
    ? await readPage(snapshot, ofIssue(snapshot, issue).where("kind", "=", "comment"), NEWEST_FIRST, THREAD_LENGTH)
    : { rows: rows.filter(({ kind }) => kind === "comment").reverse(), hasMore: false };
  return {
    comments: comments.rows.reverse().map(({ actor, text, created_at }) => ({ author: actor, text, created_at })),
    comments_truncated: comments.hasMore,
    history: rows.map(toHistoryEntry),
    history_truncated: token !== "",
    history_page_token: token,
  };
}

/** How an issue came to be, and its latest changes. */
export async function readStory(snapshot: Snapshot, issue: IssueRow): Promise<HistoryEntry[]> {
  const changes = ofIssue(snapshot, issue).where("kind", "=", "change");
  const { rows, hasMore } = await readPage(snapshot, changes, NEWEST_FIRST, 50);
  const origin = hasMore ? (await readPage(snapshot, changes, "at, position, part", 1)).rows : [];
  return [...origin, ...rows.reverse()].map(toHistoryEntry);
}
