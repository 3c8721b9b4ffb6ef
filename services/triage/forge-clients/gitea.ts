import { z } from "zod";
import { type ForgeServer, giteaHttp } from "../../../libs/server/forge-api/clients.js";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import { isSameLogin } from "../model/forge/mentions.js";
import type { Activity, ForgeThread } from "../model/forge/thread.js";
import { login, objectWithRaw, post, text } from "./fields.js";
import type { Forge } from "./forge.js";
import { giteaChecks } from "./gitea-checks.js";
import {
  feedThread,
  lineComment,
  type PullDetails,
  review,
  reviewActivity,
  sharedMethods,
  toEntry,
} from "./issue-api.js";
import { issueApiWrites } from "./issue-api-writes.js";
import { hexSignature, isSameSecret } from "./signatures.js";

const timelineEvent = objectWithRaw({
  ...post,
  id: z.number(),
  type: text,
  assignee: login,
  removed_assignee: z.boolean().optional(),
});

const team = z.object({ units_map: z.record(z.string(), z.string()).nullish() });

/** The client for Gitea, and for Forgejo, which has the same API. */
export function gitea(server: ForgeServer, token: string): Forge {
  const http = giteaHttp(server, token);
  return {
    ...sharedMethods(http, { timeline: readTimeline, reviews: readReviews, conflict, inferWriteAccess }),
    checks: giteaChecks(http),
    writes: issueApiWrites(http, {
      approval: "APPROVED",
      asDraft: (pull) => ({ ...pull, title: `WIP: ${pull.title}` }),
    }),
    readFeed: async () => {
      const unread = await http.list("/notifications", feedThread, { "status-types": "unread" });
      const entries = unread.map((item) => ({ ...toEntry(item), reason: "gitea", url: item.subject.html_url }));
      return { entries, cursor: "", pauseMs: 0 };
    },
    isAuthentic: ({ headers, body }, secret) =>
      isSameSecret(headers["x-gitea-signature"] ?? headers["x-forgejo-signature"], hexSignature(secret, body)),
  };
}

/** Gitea also says that a pull request cannot be merged if it is a draft, and while its test merge is running. */
function conflict({ mergeable, draft, merge_base, base }: PullDetails): ForgeThread["conflict"] {
  return mergeable === false && !draft && merge_base !== base.sha ? "maybe" : undefined;
}

/**
 * Gitea filters events after it has cut a page, so an empty page need not be the last. Without a page number, Gitea
 * ignores the limit and returns the whole timeline. A server that does obey the limit is read page by page.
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
 * Only a repository's administrator may ask for a user's permission. Anyone may list the possible assignees, who are
 * the writers plus the members of read-only teams. If a read-only team exists, only owners are certain to be writers.
 */
async function inferWriteAccess(http: ForgeHttp, repository: string, user: string): Promise<boolean> {
  const assignees = await http.get(`/repos/${repository}/assignees`, login.array());
  if (!assignees.some((assignee) => isSameLogin(assignee, user))) return false;
  // Gitea returns 405 for the teams of a repository that belongs to a person.
  const teams = (await http.get(`/repos/${repository}/teams`, team.array()).catch(unless("not_applicable"))) ?? [];
  if (teams.every(({ units_map }) => /^(write|admin|owner)$/.test(units_map?.["repo.code"] ?? ""))) return true;
  const path = `/users/${encodeURIComponent(user)}/orgs/${repository.split("/")[0]}/permissions`;
  return (await http.get(path, z.object({ is_owner: z.boolean() }))).is_owner;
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
