import { z } from "zod";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import { login, text, time, withRaw } from "./fields.js";
import type { Activity, FeedEntry, Forge } from "./forge.js";
import {
  hasWritePermission,
  lineComment,
  numberInUrl,
  readIssue,
  review,
  reviewActivity,
  sharedMethods,
} from "./issue-api.js";
import { issueApiWrites } from "./issue-api-writes.js";
import { isSameLogin } from "./mentions.js";
import { hexSignature, isSameSecret } from "./signatures.js";

const feedThread = withRaw(
  z.object({
    id: z.number(),
    updated_at: time,
    subject: z.object({ title: text, url: text, html_url: text, type: text }),
    repository: z.object({ full_name: z.string() }).nullish(),
  }),
);

const timelineEvent = withRaw(
  z.object({
    id: z.number(),
    type: text,
    user: login,
    assignee: login,
    removed_assignee: z.boolean().optional(),
    body: text,
    html_url: text,
    created_at: time,
  }),
);

const team = z.object({ units_map: z.record(z.string(), z.string()).nullish() });

/** Gitea, and Forgejo, which has the same API. */
export function gitea(url: string, token: string, signal?: AbortSignal): Forge {
  const http = new ForgeHttp({
    base: url.endsWith("/api/v1") ? url : `${url}/api/v1`,
    headers: { authorization: `token ${token}` },
    pageSize: { limit: 50 },
    // Its counts cannot be relied on, and an operator can lower the page size, so only an empty page is the end.
    hasNextPage: () => true,
    signal,
  });
  return {
    ...sharedMethods(http),
    writes: issueApiWrites(http, "APPROVED"),
    readFeed: async () => {
      const unread = await http.list("/notifications", feedThread, { "status-types": "unread" });
      return { entries: unread.map(toEntry), cursor: "", pauseMs: 0 };
    },
    readThread: (ref) =>
      readIssue(http, ref, {
        timeline: (path) => readTimeline(http, path),
        reviews: (path) => readReviews(http, path),
      }),
    canWrite: async (repository, user) =>
      (await hasWritePermission(http, repository, user).catch(unless("forbidden"))) ??
      (await inferWriteAccess(http, repository, user).catch(unless("forbidden", "missing"))) ??
      false,
    isAuthentic: ({ headers, body }, secret) =>
      isSameSecret(headers["x-gitea-signature"] ?? headers["x-forgejo-signature"], hexSignature(secret, body)),
  };
}

/**
 * Gitea drops some events from a page after it has cut the page, so an empty page need not be the last. Asked for no
 * page, it ignores the limit and gives the whole timeline. A server that obeys the limit is read page by page.
 */
async function readTimeline(http: ForgeHttp, issuePath: string): Promise<Activity[]> {
  const path = `${issuePath}/timeline`;
  const whole = (await http.get(path, timelineEvent.array().nullable(), { query: { limit: 1 } })) ?? [];
  return (whole.length > 1 ? whole : await http.list(path, timelineEvent)).flatMap(toActivity);
}

async function readReviews(http: ForgeHttp, pullPath: string): Promise<Activity[]> {
  const reviews = await http.list(`${pullPath}/reviews`, review);
  const comments: z.infer<typeof lineComment>[] = [];
  for (const { id } of reviews.filter(({ comments_count, state }) => comments_count && state !== "PENDING")) {
    comments.push(...((await http.get(`${pullPath}/reviews/${id}/comments`, lineComment.array().nullable())) ?? []));
  }
  return reviewActivity(reviews, comments);
}

/**
 * Only a repository's administrator may ask for somebody's permission. Anybody may list the possible assignees, who
 * are the writers and also the members of teams that can only read. With such a team, only owners are certain.
 */
async function inferWriteAccess(http: ForgeHttp, repository: string, user: string): Promise<boolean> {
  const assignees = await http.get(`/repos/${repository}/assignees`, login.array());
  if (!assignees.some((assignee) => isSameLogin(assignee, user))) return false;
  // A repository that belongs to a person answers that it has no teams with 405.
  const teams = (await http.get(`/repos/${repository}/teams`, team.array()).catch(unless("not_applicable"))) ?? [];
  if (teams.every(({ units_map }) => /^(write|admin|owner)$/.test(units_map?.["repo.code"] ?? ""))) return true;
  const path = `/users/${encodeURIComponent(user)}/orgs/${repository.split("/")[0]}/permissions`;
  return (await http.get(path, z.object({ is_owner: z.boolean() }))).is_owner;
}

function toEntry({ id, updated_at, subject, repository, raw }: z.infer<typeof feedThread>): FeedEntry {
  const number = numberInUrl(subject.url);
  return {
    id: String(id),
    repository: repository?.full_name.toLowerCase() ?? "",
    number,
    isPr: subject.type === "Pull",
    reason: "gitea",
    actor: "",
    title: subject.title,
    url: subject.html_url,
    time: updated_at,
    unread: true,
    standalone: number === 0,
    raw,
  };
}

function toActivity(item: z.infer<typeof timelineEvent>): Activity[] {
  const { user: actor, assignee: subject, removed_assignee: removed, created_at: time, raw } = item;
  const event = { id: `event-${item.id}`, actor, subject, time, raw };
  switch (item.type) {
    case "comment":
      return [{ id: `comment-${item.id}`, kind: "commented", actor, time, text: item.body, url: item.html_url, raw }];
    case "assignees":
      return [{ ...event, kind: removed ? "unassigned" : "assigned" }];
    case "review_request":
      return [{ ...event, kind: removed ? "review_request_removed" : "review_requested" }];
    default:
      return [];
  }
}
