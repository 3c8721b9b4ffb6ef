/** The part of GitHub's API that Gitea has copied. */
import { z } from "zod";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { Activity, ActivityKind, FeedEntry, ForgeThread, ThreadRef } from "../model/forge/thread.js";
import { objectWithRaw, post, text, time } from "./fields.js";
import type { Forge } from "./forge.js";
import { failureOfWebhook } from "./issue-api-checks.js";

const issue = objectWithRaw({
  ...post,
  title: text,
  state: text,
  labels: z.array(z.union([text, z.object({ name: text }).transform(({ name }) => name)])).nullish(),
  pull_request: z.object({}).nullish(),
});

/** `repo` is null for a fork that has been deleted. */
const branch = z.object({ ref: text, sha: text, repo: z.object({ full_name: text }).nullish() });

export const pullBranches = z.object({ head: branch, base: branch });

const pullRequest = pullBranches.extend({
  merged: z.boolean(),
  merge_commit_sha: text,
  mergeable: z.boolean().nullish(),
  draft: z.boolean().nullish(),
  /** Only Gitea has it. */
  merge_base: text,
});

export type PullDetails = z.infer<typeof pullRequest>;

export function isFromFork({ head, base }: z.infer<typeof pullBranches>): boolean {
  // On Gitea a pull request can also be pushed to a ref, and then has no branch at all.
  return !head.repo || head.repo.full_name !== base.repo?.full_name || head.ref.startsWith("refs/pull/");
}

export const review = objectWithRaw({
  ...post,
  id: z.number(),
  state: text,
  submitted_at: time,
  comments_count: z.number().optional(),
});

export const lineComment = objectWithRaw({
  ...post,
  id: z.number(),
  pull_request_review_id: z.number().nullish(),
  path: text,
});

export const feedThread = objectWithRaw({
  id: z.union([z.string(), z.number().transform(String)]),
  /** Only GitHub has a reason. */
  reason: text,
  unread: z.boolean().default(true),
  updated_at: time,
  subject: z.object({ title: text, url: text, html_url: text, type: text }),
  repository: z.object({ full_name: z.string(), html_url: text }).nullish(),
});

export type FeedThread = z.infer<typeof feedThread>;

const numbered = z.object({ number: z.int32().positive(), pull_request: z.unknown().optional() }).nullish();
const webhook = z.object({ repository: z.object({ full_name: z.string() }), issue: numbered, pull_request: numbered });

const REVIEW_KINDS: ReadonlyMap<string, ActivityKind> = new Map([
  ["APPROVED", "approved"],
  ["CHANGES_REQUESTED", "reviewed"],
  ["REQUEST_CHANGES", "reviewed"],
  ["COMMENTED", "reviewed"],
  ["COMMENT", "reviewed"],
]);

/** A review's line comments can have a timestamp this much later than the review's own. */
const REVIEW_SLACK_MS = 2_000;

/** The reads in which GitHub and Gitea differ. */
interface Differences {
  timeline(http: ForgeHttp, issuePath: string): Promise<Activity[]>;
  reviews(http: ForgeHttp, pullPath: string): Promise<Activity[]>;
  conflict(pull: PullDetails): ForgeThread["conflict"];
  /** A fallback for when the token may not ask for a user's permission. */
  inferWriteAccess?(http: ForgeHttp, repository: string, user: string): Promise<boolean>;
}

/** Returns the methods that GitHub and Gitea share. */
export function sharedMethods(
  http: ForgeHttp,
  own: Differences,
): Omit<Forge, "writes" | "checks" | "readFeed" | "isAuthentic"> {
  return {
    numbersOverlap: false,
    hasRepository: (repository) => http.exists(`/repos/${repository}`),
    whoAmI: async () => (await http.get("/user", z.object({ login: z.string() }))).login,
    markRead: async ({ id }) => void (await http.send(`/notifications/threads/${id}`, { method: "PATCH" })),
    readThread: (ref) => readIssue(http, ref, own),
    canWrite: async (repository, user) =>
      (await hasWritePermission(http, repository, user).catch(unless("forbidden"))) ??
      (await own.inferWriteAccess?.(http, repository, user).catch(unless("forbidden", "missing"))) ??
      false,
    threadOfWebhook,
    failureOfWebhook,
  };
}

async function readIssue(http: ForgeHttp, ref: ThreadRef, own: Differences): Promise<ForgeThread | undefined> {
  const repository = `/repos/${ref.repository}`;
  const [issuePath, pullPath] = [`${repository}/issues/${ref.number}`, `${repository}/pulls/${ref.number}`];
  // A transferred issue redirects into its new repository, which Muster may not be tied to.
  const found = await http.get(issuePath, issue, { followsRedirects: false }).catch(unless("missing", "moved"));
  // The answer is the same if the repository is hidden or renamed. This call then throws, so the issue is not seen as
  // deleted.
  if (!found) return void (await http.send(repository, { followsRedirects: false }));
  const { title, body, html_url: url, user: author, created_at, raw } = found;
  const pull = found.pull_request ? await http.get(pullPath, pullRequest) : undefined;
  const later = [...(await own.timeline(http, issuePath)), ...(pull ? await own.reviews(http, pullPath) : [])];
  return {
    ...ref,
    isPr: pull !== undefined,
    title,
    url,
    author,
    labels: found.labels ?? [],
    closed: found.state === "closed",
    pull: pull && {
      merged: pull.merged,
      merge_commit: pull.merged ? pull.merge_commit_sha : "",
      head_branch: pull.head.ref,
      head_commit: pull.head.sha,
      head_ref: `refs/pull/${ref.number}/head`,
      base_branch: pull.base.ref,
      from_fork: isFromFork(pull),
    },
    conflict: pull && own.conflict(pull),
    activity: [
      { id: "opened", kind: "opened", actor: author, time: created_at, text: `${title}\n\n${body}`, raw },
      ...later.sort((a, b) => a.time - b.time),
    ],
  };
}

/** A review and the line comments submitted with it form one activity. Each later reply is a separate activity. */
export function reviewActivity(
  reviews: readonly z.infer<typeof review>[],
  comments: readonly z.infer<typeof lineComment>[],
): Activity[] {
  return reviews.flatMap(({ id, user, body, state, html_url, submitted_at, raw }): Activity[] => {
    const kind = REVIEW_KINDS.get(state);
    if (!kind) return [];
    const lines = comments
      .filter((comment) => comment.pull_request_review_id === id)
      .map((comment) => ({ ...comment, text: withPath(comment), time: comment.created_at, url: comment.html_url }));
    const replies = lines.filter((line) => line.user !== user || line.time > submitted_at + REVIEW_SLACK_MS);
    const parts = [body, ...lines.filter((line) => !replies.includes(line)).map((line) => line.text)];
    const text = parts.filter(Boolean).join("\n\n");
    return [
      { id: `review-${id}`, kind, actor: user, time: submitted_at, text, url: html_url, raw },
      ...replies.map(({ id, user: actor, time, text, url, raw }): Activity => {
        return { id: `line-${id}`, kind: "reviewed", actor, time, text, url, raw };
      }),
    ];
  });
}

/** Prefixes a comment with its path. A code fence or a quotation goes on a new line, or Markdown would not see it. */
function withPath({ path, body }: z.infer<typeof lineComment>): string {
  return `${path}:${/^\s*(```|~~~|>)/.test(body) ? "\n" : " "}${body}`;
}

export function threadOfWebhook(payload: unknown): ThreadRef | undefined {
  const { data } = webhook.safeParse(payload);
  const subject = data?.pull_request ?? data?.issue;
  if (!data || !subject) return undefined;
  const isPr = Boolean(data.pull_request ?? subject.pull_request);
  return { repository: data.repository.full_name.toLowerCase(), number: subject.number, isPr };
}

/** Converts the parts of a feed entry that GitHub and Gitea share. */
export function toEntry(item: FeedThread): Omit<FeedEntry, "reason" | "url"> {
  const { id, unread, updated_at: time, subject, raw } = item;
  const repository = item.repository?.full_name.toLowerCase() ?? "";
  const number = Number(/\/(?:issues|pulls)\/(\d+)$/.exec(subject.url)?.[1] ?? 0);
  const isPr = subject.type === "PullRequest" || subject.type === "Pull";
  return { id, repository, number, isPr, actor: "", title: subject.title, time, unread, standalone: number === 0, raw };
}

async function hasWritePermission(http: ForgeHttp, repository: string, user: string): Promise<boolean> {
  const path = `/repos/${repository}/collaborators/${encodeURIComponent(user)}/permission`;
  const answer = await http.get(path, z.object({ permission: text })).catch(unless("missing"));
  return ["write", "admin", "owner"].includes(answer?.permission ?? "");
}
