import { z } from "zod";
import { githubHttp } from "../../../libs/server/forge-api/clients.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { Activity, FeedEntry } from "../model/forge/thread.js";
import { login, objectWithRaw, post, text } from "./fields.js";
import type { Feed, Forge } from "./forge.js";
import { githubChecks, threadOfMergeGroup } from "./github-checks.js";
import {
  type FeedThread,
  feedThread,
  lineComment,
  review,
  reviewActivity,
  sharedMethods,
  threadOfWebhook,
  toEntry,
} from "./issue-api.js";
import { issueApiWrites } from "./issue-api-writes.js";
import { hexSignature, isSameSecret } from "./signatures.js";

const timelineEvent = objectWithRaw({
  ...post,
  id: z.number().nullish(),
  event: text,
  actor: login,
  assigner: login,
  assignee: login,
  review_requester: login,
  requested_reviewer: login,
});

interface Cursor {
  /** The time of the newest update seen so far. */
  readonly newest: number;
  readonly lastModified: string;
  /** The updates within `OVERLAP_MS` of the newest that have been returned already. */
  readonly seen: readonly string[];
}

/** A thread can appear in the feed well after its update time, so each read goes back this far. */
const OVERLAP_MS = 5 * 60_000;

export function github(url: string, token: string, signal: AbortSignal): Forge {
  const http = githubHttp(url, token, signal);
  return {
    ...sharedMethods(http, {
      timeline: async (_http, path) => (await http.list(`${path}/timeline`, timelineEvent)).flatMap(toActivity),
      reviews: async (_http, path) =>
        reviewActivity(await http.list(`${path}/reviews`, review), await http.list(`${path}/comments`, lineComment)),
      // It is null while GitHub is finding out.
      conflict: ({ mergeable }) => (mergeable === false ? "yes" : undefined),
    }),
    checks: githubChecks(http),
    threadOfWebhook: (payload) => threadOfWebhook(payload) ?? threadOfMergeGroup(payload),
    writes: issueApiWrites(http, "APPROVE"),
    readFeed: (cursor) => readFeed(http, cursor ? JSON.parse(cursor) : { newest: 0, lastModified: "", seen: [] }),
    isAuthentic: ({ headers, body }, secret) =>
      isSameSecret(headers["x-hub-signature-256"], `sha256=${hexSignature(secret, body)}`),
  };
}

/** After the first read, this also fetches read threads, because opening one in a browser as the bot marks it read. */
async function readFeed(http: ForgeHttp, cursor: Cursor): Promise<Feed> {
  const since = new Date(cursor.newest - OVERLAP_MS).toISOString().replace(/\.\d+Z$/, "Z");
  const query = { per_page: 50, ...(cursor.newest > 0 && { all: "true", since }) };
  const headers = cursor.lastModified ? { "if-modified-since": cursor.lastModified } : undefined;
  const first = await http.page("/notifications", 1, { query, headers });
  const pauseMs = Number(first.headers.get("x-poll-interval")) * 1000 || 0;
  if (first.status === 304) return { entries: [], cursor: JSON.stringify(cursor), pauseMs };

  const entries = (await http.list("/notifications", feedThread, query, first)).map(toGithubEntry);
  const update = ({ id, time }: FeedEntry): string => `${id}@${time}`;
  const newest = entries.reduce((latest, { time }) => Math.max(latest, time), cursor.newest);
  const next: Cursor = {
    newest,
    lastModified: first.headers.get("last-modified") ?? "",
    seen: entries.filter(({ time }) => time >= newest - OVERLAP_MS).map(update),
  };
  const seen = new Set(cursor.seen);
  const fresh = entries.filter((entry) => entry.unread || !seen.has(update(entry)));
  return { entries: fresh, cursor: JSON.stringify(next), pauseMs };
}

function toGithubEntry(item: FeedThread): FeedEntry {
  const [entry, page] = [toEntry(item), item.repository?.html_url ?? ""];
  const url = entry.standalone ? page : `${page}/issues/${entry.number}`;
  return { ...entry, url, reason: item.reason === "assign" ? "assigned" : item.reason };
}

function toActivity(item: z.infer<typeof timelineEvent>): Activity[] {
  const { event: kind, actor, created_at: time, raw } = item;
  const id = `event-${item.id}`;
  switch (kind) {
    case "commented":
      return [
        { id: `comment-${item.id}`, kind, actor: item.user || actor, time, text: item.body, url: item.html_url, raw },
      ];
    case "assigned":
    case "unassigned":
      return [{ id, kind, actor: item.assigner || actor, subject: item.assignee, time, raw }];
    case "review_requested":
    case "review_request_removed": {
      const request = { id, actor: item.review_requester || actor, subject: item.requested_reviewer, time, raw };
      return [{ ...request, kind: kind === "review_requested" && !request.subject ? "team_review_requested" : kind }];
    }
    default:
      return [];
  }
}
