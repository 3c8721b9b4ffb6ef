import { z } from "zod";
import type { DeliverWebhookRequest } from "../../../libs/contracts/internal.js";
import type { ForgeServer } from "../../../libs/server/forge-api/clients.js";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { Activity, ActivityKind, FeedEntry, ForgeThread, ThreadRef } from "../model/forge/thread.js";
import { objectWithRaw, text, time } from "./fields.js";
import type { Forge } from "./forge.js";
import { failureOfWebhook, gitlabChecks } from "./gitlab-checks.js";
import { projectPath, threadPath } from "./gitlab-paths.js";
import { gitlabWrites } from "./gitlab-writes.js";
import { isSameSecret, standardSignature } from "./signatures.js";

const username = z
  .object({ username: text })
  .nullish()
  .transform((user) => user?.username ?? "");

const todo = objectWithRaw({
  id: z.number(),
  action_name: text,
  target_type: text,
  target_url: text,
  body: text,
  author: username,
  created_at: time,
  project: z.object({ path_with_namespace: text }).nullish(),
  target: z.object({ iid: z.number().nullish(), title: text, confidential: z.boolean().nullish() }).nullish(),
});

const issuable = objectWithRaw({
  title: text,
  description: text,
  web_url: text,
  author: username,
  state: text,
  created_at: time,
  labels: z.array(text),
  confidential: z.boolean().nullish(),
  source_branch: text,
  target_branch: text,
  source_project_id: z.number().nullish(),
  target_project_id: z.number().nullish(),
  merge_commit_sha: text,
  squash_commit_sha: text,
  sha: text,
  has_conflicts: z.boolean().nullish(),
});

const note = objectWithRaw({
  id: z.number(),
  type: text,
  body: text,
  system: z.boolean(),
  internal: z.boolean().nullish(),
  confidential: z.boolean().nullish(),
  author: username,
  created_at: time,
});

const numbered = z.object({ iid: z.int32().positive().optional() }).nullish();
const webhook = z.object({
  object_kind: z.string(),
  project: z.object({ path_with_namespace: z.string() }),
  object_attributes: numbered,
  issue: numbered,
  merge_request: numbered,
});

const DEVELOPER = 30;

/** The title shown for a confidential issue. A Muster repository has more readers, and agents repeat what they read. */
const CONFIDENTIAL = "A confidential issue";

/** Maps to reasons the to-do actions that also appear in a thread's notes. */
const THREAD_ACTIONS: ReadonlyMap<string, string> = new Map([
  ["assigned", "assigned"],
  ["review_requested", "review_requested"],
  ["review_submitted", "review_feedback"],
  ["mentioned", "mention"],
  ["directly_addressed", "mention"],
]);

/** The API reports these changes only in the text of system notes, which is always English. */
const CHANGES: ReadonlyMap<string, ActivityKind> = new Map([
  ["assigned to", "assigned"],
  ["unassigned", "unassigned"],
  ["requested review from", "review_requested"],
  ["removed review request for", "review_request_removed"],
]);
const CHANGE = new RegExp(`(?:^|and )(${[...CHANGES.keys()].join("|")}) ((?:@[\\w.-]+(?:, and |, | and )?)+)`, "g");
const VERDICTS: ReadonlyMap<string, ActivityKind> = new Map([
  ["requested changes", "reviewed"],
  ["approved this merge request", "approved"],
]);

export function gitlab({ url, signal, pause }: ForgeServer, token: string): Forge {
  const http = new ForgeHttp({
    base: url.endsWith("/api/v4") ? url : `${url}/api/v4`,
    headers: { "private-token": token },
    pageSize: { per_page: 100 },
    hasNextPage: (headers) => Boolean(headers.get("x-next-page")),
    signal,
    pause,
  });
  const whoAmI = async (): Promise<string> => (await http.get("/user", z.object({ username: z.string() }))).username;
  return {
    numbersOverlap: true,
    writes: gitlabWrites(http, whoAmI),
    checks: gitlabChecks(http),
    hasRepository: (repository) => http.exists(projectPath(repository)),
    whoAmI,
    readFeed: async () => {
      const pending = await http.list("/todos", todo, { state: "pending" });
      return { entries: pending.map(toEntry), cursor: "", pauseMs: 0 };
    },
    markRead: async ({ id }) => void (await http.send(`/todos/${id}/mark_as_done`, { method: "POST" })),
    readThread: (ref) => readThread(http, ref),
    canWrite: async (repository, user) =>
      ((await accessLevel(http, repository, user).catch(unless("missing", "forbidden"))) ?? 0) >= DEVELOPER,
    isAuthentic,
    threadOfWebhook,
    failureOfWebhook,
  };
}

async function accessLevel(http: ForgeHttp, repository: string, user: string): Promise<number> {
  const [found] = await http.get("/users", z.object({ id: z.number() }).array(), { query: { username: user } });
  if (!found) return 0;
  const path = `${projectPath(repository)}/members/all/${found.id}`;
  return (await http.get(path, z.object({ access_level: z.number() }))).access_level;
}

async function readThread(http: ForgeHttp, ref: ThreadRef): Promise<ForgeThread | undefined> {
  const path = threadPath(ref);
  const found = await http.get(path, issuable).catch(unless("missing"));
  // A project that the token cannot see also returns 404. This call then throws, so the issue is not seen as deleted.
  if (!found) return void (await http.send(projectPath(ref.repository)));
  const { title, description, web_url: url, author, state, labels, created_at, raw } = found;
  const common = { ...ref, url, author, closed: state === "merged" || state === "closed" };
  if (found.confidential) return { ...common, title: CONFIDENTIAL, labels: [], pull: undefined, activity: [] };
  const notes = await http.list(`${path}/notes`, note, { order_by: "created_at", sort: "asc" });
  const pull = {
    merged: state === "merged",
    merge_commit: state === "merged" ? found.merge_commit_sha || found.squash_commit_sha || found.sha : "",
    head_branch: found.source_branch,
    head_commit: found.sha,
    head_ref: `refs/merge-requests/${ref.number}/head`,
    base_branch: found.target_branch,
    from_fork: found.source_project_id !== found.target_project_id,
  };
  return {
    ...common,
    title,
    labels,
    pull: ref.isPr ? pull : undefined,
    conflict: found.has_conflicts ? "yes" : undefined,
    activity: [
      { id: "opened", kind: "opened", actor: author, time: created_at, text: `${title}\n\n${description}`, raw },
      ...notes
        .filter(({ internal, confidential }) => !internal && !confidential)
        .flatMap((item) => toActivity(item, url)),
    ],
  };
}

function toActivity(item: z.infer<typeof note>, threadUrl: string): Activity[] {
  const { body, author: actor, created_at: time, raw } = item;
  const common = { id: `note-${item.id}`, actor, time, url: `${threadUrl}#note_${item.id}`, raw };
  if (!item.system) return [{ ...common, kind: item.type === "DiffNote" ? "reviewed" : "commented", text: body }];
  const verdict = VERDICTS.get(body);
  if (verdict) return [{ ...common, kind: verdict }];
  // Only a match at the start counts, because other system notes quote users' text, such as a new title.
  if (body.search(CHANGE) !== 0) return [];
  return [...body.matchAll(CHANGE)].flatMap(([, words = "", people = ""]) => {
    const change = { ...common, kind: CHANGES.get(words) as ActivityKind };
    return [...people.matchAll(/@([\w.-]+)/g)].map(([, name]) => ({
      ...change,
      id: `${common.id}-${name}`,
      subject: name,
    }));
  });
}

function toEntry(item: z.infer<typeof todo>): FeedEntry {
  const { action_name: action, target_type: type, target } = item;
  const number = type === "Issue" || type === "MergeRequest" ? (target?.iid ?? 0) : 0;
  // The body is dropped, because a to-do quotes the note that caused it, and that note may be internal.
  const raw = number === 0 ? item.raw : { ...(item.raw as object), body: undefined };
  const entry = {
    id: String(item.id),
    repository: item.project?.path_with_namespace.toLowerCase() ?? "",
    number,
    isPr: type === "MergeRequest",
    reason: THREAD_ACTIONS.get(action) ?? (action === "build_failed" ? "ci_activity" : action),
    actor: item.author,
    title: target?.title || item.body,
    url: item.target_url,
    time: item.created_at,
    unread: true,
    standalone: number === 0 || !THREAD_ACTIONS.has(action),
    raw,
  };
  return target?.confidential
    ? { ...entry, reason: "confidential", title: CONFIDENTIAL, standalone: true, raw: {} }
    : entry;
}

/** The signed timestamp is not checked. A delivery only makes Muster read a thread, so a replay does no harm. */
function isAuthentic({ headers, body }: DeliverWebhookRequest, secret: string): boolean {
  const expected = standardSignature(secret, headers["webhook-id"] ?? "", headers["webhook-timestamp"] ?? "", body);
  const signatures = headers["webhook-signature"]?.split(" ") ?? [];
  return signatures.some((given) => isSameSecret(given, expected)) || isSameSecret(headers["x-gitlab-token"], secret);
}

function threadOfWebhook(payload: unknown): ThreadRef | undefined {
  const { data } = webhook.safeParse(payload);
  if (!data || !["issue", "merge_request", "note", "pipeline"].includes(data.object_kind)) return undefined;
  const namesThread = data.object_kind === "note" || data.object_kind === "pipeline";
  const number = (namesThread ? (data.merge_request ?? data.issue) : data.object_attributes)?.iid;
  const isPr = namesThread ? Boolean(data.merge_request) : data.object_kind === "merge_request";
  return number ? { repository: data.project.path_with_namespace.toLowerCase(), number, isPr } : undefined;
}
