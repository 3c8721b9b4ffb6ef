import { z } from "zod";
import { type ForgeServer, githubHttp } from "../../../libs/server/forge-api/clients.js";
import { fixedCredential } from "../../../libs/server/forge-api/credential.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { GithubApp } from "../../../libs/server/forge-api/github-app.js";
import type { Activity, FeedEntry } from "../model/forge/thread.js";
import { login, objectWithRaw, post, text } from "./fields.js";
import type { Feed, Forge } from "./forge.js";
import { advance, type Progress, readChanges, sinceOf } from "./github-changes.js";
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

interface Cursor extends Progress {
  readonly lastModified: string;
}

const FIRST_CURSOR: Cursor = { newest: 0, lastModified: "", seen: [] };
const FINE_GRAINED_PREFIX = "github_pat_";

export function github(server: ForgeServer, token: string): Forge {
  const http = githubHttp(server, fixedCredential(`Bearer ${token}`));
  if (token.startsWith(FINE_GRAINED_PREFIX)) return withoutFeed(http);
  return {
    ...withoutFeed(http),
    readFeed: (cursor) => readFeed(http, { ...FIRST_CURSOR, ...JSON.parse(cursor || "{}") }),
  };
}

export function githubAsApp(server: ForgeServer, app: GithubApp): Forge {
  return { ...withoutFeed(githubHttp(server, app)), whoAmI: () => app.login() };
}

function withoutFeed(http: ForgeHttp): Forge {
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
    writes: issueApiWrites(http, { approval: "APPROVE", asDraft: (pull) => ({ ...pull, draft: true }) }),
    readFeed: (cursor, repositories) => readChanges(http, cursor, repositories),
    isAuthentic: ({ headers, body }, secret) =>
      isSameSecret(headers["x-hub-signature-256"], `sha256=${hexSignature(secret, body)}`),
  };
}

/** After the first read, this also fetches read threads, because opening one in a browser as the bot marks it read. */
async function readFeed(http: ForgeHttp, cursor: Cursor): Promise<Feed> {
  const query = { per_page: 50, ...(cursor.newest > 0 && { all: "true", since: sinceOf(cursor) }) };
  const headers = cursor.lastModified ? { "if-modified-since": cursor.lastModified } : undefined;
  const first = await http.page("/notifications", 1, { query, headers });
  const pauseMs = Number(first.headers.get("x-poll-interval")) * 1000 || 0;
  if (first.status === 304) return { entries: [], cursor: JSON.stringify(cursor), pauseMs };

  const entries = (await http.list("/notifications", feedThread, query, first)).map(toGithubEntry);
  const update = ({ id, time }: FeedEntry): string => `${id}@${time}`;
  const updates = entries.map((entry) => ({ key: update(entry), time: entry.time }));
  const next: Cursor = { ...advance(cursor, updates), lastModified: first.headers.get("last-modified") ?? "" };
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
