import { createHash } from "node:crypto";
import type { Json } from "../support/call.js";
import type { FakeGithubApp } from "../support/github-app.js";
import { type HttpReply, type HttpRequest, startHttp } from "../support/http.js";

export interface Exchange {
  method: string;
  /** As GitHub's description of its API names it. */
  route: string;
  status: number;
  json: unknown;
}

const all = (value: unknown, names: string, suffix = "") =>
  Object.fromEntries(names.split(" ").map((name) => [`${name}${suffix}`, value]));
const urls = (names: string) => all("https://github.example.test/", names, "_url");
const NODE = { id: 1, node_id: "n", url: "https://github.example.test/" };
const links = (names: string) => ({ _links: all({ href: NODE.url }, names) });
const stamp = (ms: number) => new Date(ms).toISOString().replace(/\.\d+Z/, "Z");

const user = (login: string) => ({
  ...NODE,
  ...urls("avatar events followers following gists html organizations received_events repos starred subscriptions"),
  ...{ login, gravatar_id: null, site_admin: false, type: "User" },
});

const repository = (full_name: string) => ({
  ...NODE,
  ...urls("archive assignees blobs branches collaborators comments commits compare contents contributors deployments"),
  ...urls("downloads events forks git_commits git_refs git_tags hooks html issue_comment issue_events issues keys"),
  ...urls("labels languages merges milestones notifications pulls releases stargazers statuses subscribers"),
  ...urls("subscription tags teams trees clone git mirror ssh svn"),
  ...all(0, "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count"),
  ...all(false, "fork private has_downloads has_issues has_projects has_wiki has_pages archived disabled"),
  ...all(null, "description homepage language license pushed_at created_at updated_at"),
  ...{ full_name, name: full_name.split("/")[1], owner: user("acme"), default_branch: "main" },
});

const ACTIONS = {
  ...{ ...NODE, ...urls("external html"), ...all(stamp(0), "created_at updated_at"), owner: user("github") },
  ...{ slug: "github-actions", name: "GitHub Actions", description: null, permissions: {}, events: [] },
};

const branch = (ref: string, repo: string, sha = "0") => ({
  label: ref,
  ref,
  sha,
  user: user("acme"),
  repo: repository(repo),
});

export const FINE_GRAINED_TOKEN = "github_pat_for_tests";

/** What each kind of token gets 403 for. */
const REFUSED = {
  classic: /^\/app\b/,
  fineGrained: /^\/(notifications|app\b)|check-runs$/,
  app: /^\/(notifications|user$|app\b)/,
};

/** GitHub Enterprise Server at the wire, for the account `bot` or for an App. Only `ann` has write access. */
export async function startFakeGithub(app?: FakeGithubApp) {
  const self = app ? "fleet[bot]" : "bot";
  /** New paths by old ones, such as `/repos/acme/old` or `/repos/acme/old/issues/1`. */
  const moved = new Map<string, string>();
  /** The paths that were answered with 304 because of their ETag. */
  const notModified: string[] = [];
  const threads: Json[] = [];
  const exchanges: Exchange[] = [];
  const statuses: Json[] = [];
  /** The jobs of Actions, each with `sha`, `name`, `conclusion` and `log`. A job's id is its place here, from 1. */
  const jobs: Json[] = [];
  /** Commits by ref. */
  const refs = new Map<string, string>();
  const logStore = await startHttp(({ url }) => ({ text: jobs[Number(url.pathname.slice(1)) - 1].log }));
  const handles = new Map<Json, ReturnType<typeof open>>();
  let [lastId, lastModified] = [0, Date.now()];
  const fake = {
    /** May answer in the fake's place, or keep a request waiting. */
    intercept: undefined as
      | ((request: HttpRequest) => HttpReply | undefined | Promise<HttpReply | undefined>)
      | undefined,
  };

  const page = ({ url }: HttpRequest, items: unknown[], most = 100): HttpReply => {
    const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), most);
    const end = Number(url.searchParams.get("page") ?? 1) * size;
    const next = new URL(url);
    next.searchParams.set("page", String(end / size + 1));
    return { json: items.slice(end - size, end), headers: end < items.length ? { link: `<${next}>; rel="next"` } : {} };
  };

  const issue = (thread: Json) => ({
    ...NODE,
    ...urls("comments events html labels repository"),
    ...all(null, "assignee closed_at milestone"),
    ...{ created_at: stamp(thread.time), updated_at: thread.timeline.at(-1)?.created_at ?? stamp(thread.time) },
    ...{
      number: thread.number,
      title: thread.title,
      body: thread.body,
      user: user(thread.author),
      state: thread.state,
    },
    ...{ comments: thread.timeline.filter(({ event }) => event === "commented").length, locked: false, labels: [] },
    ...(thread.isPr && { pull_request: { url: NODE.url, ...urls("diff html patch") } }),
  });

  const pull = (thread: Json) => ({
    ...issue(thread),
    ...urls("commits diff issue patch review_comment review_comments statuses"),
    ...links("comments commits statuses html issue review_comments review_comment self"),
    head: branch(thread.head ?? "work", thread.fork ?? thread.repo, thread.sha),
    base: branch("main", thread.repo),
    ...all(null, "merged_at auto_merge merged_by"),
    ...{ mergeable: thread.mergeable ?? null, draft: thread.draft ?? false },
    ...all(0, "additions changed_files commits deletions review_comments"),
    ...{ merged: thread.merged, merge_commit_sha: "abc123", mergeable_state: "clean" },
    ...{ author_association: "NONE", maintainer_can_modify: false },
  });

  const feed = (request: HttpRequest): HttpReply => {
    const { searchParams: query } = request.url;
    const headers = { "last-modified": new Date(lastModified).toUTCString(), "x-poll-interval": "1" };
    if (request.headers["if-modified-since"] === headers["last-modified"]) return { status: 304, headers };
    const entries = threads
      .filter(({ feed }) => feed && (feed.unread || query.get("all") === "true"))
      .filter(({ feed }) => stamp(feed.time) >= (query.get("since") ?? ""))
      .sort((a, b) => b.feed.time - a.feed.time)
      .map(({ id, repo, number, title, type, isPr, feed }) => ({
        ...{ id: String(id), unread: feed.unread, reason: feed.reason, updated_at: stamp(feed.time) },
        ...{ url: NODE.url, ...urls("subscription"), last_read_at: null, repository: repository(repo) },
        subject: {
          title,
          type: type ?? (isPr ? "PullRequest" : "Issue"),
          url: type ? "" : `${server.url}/api/v3/repos/${repo}/${isPr ? "pulls" : "issues"}/${number}`,
          latest_comment_url: "",
        },
      }));
    const reply = page(request, entries, 50);
    return { ...reply, headers: { ...reply.headers, ...headers } };
  };

  const jobsAt = (head_sha: string) =>
    jobs.flatMap(({ sha, name, conclusion }, index) => {
      const times = all(stamp(Date.now()), "created_at started_at completed_at");
      const job = {
        ...NODE,
        ...urls("html"),
        ...times,
        id: index + 1,
        head_sha,
        name,
        status: "completed",
        conclusion,
      };
      return sha === head_sha ? [job] : [];
    });

  const ofThread =
    (answer: (thread: Json, request: HttpRequest) => HttpReply) =>
    (request: HttpRequest, owner: string, name: string, number: string) =>
      answer(
        threads.find((thread) => thread.repo === `${owner}/${name}` && thread.number === Number(number)),
        request,
      );

  const routes: Record<string, (request: HttpRequest, ...parts: string[]) => HttpReply> = {
    "GET /user": () => ({
      json: {
        ...user("bot"),
        ...all(null, "bio blog company email hireable location name"),
        ...all(0, "followers following public_gists public_repos"),
        ...all(stamp(0), "created_at updated_at"),
      },
    }),
    "GET /app": () => ({ json: { ...ACTIONS, slug: "fleet" } }),
    "POST /app/installations/{installation_id}/access_tokens": (_request, id) => app.grant(id),
    "GET /notifications": feed,
    "GET /repos/{owner}/{repo}/issues": (request, owner, name) => {
      const listed = threads.filter(({ repo }) => repo === `${owner}/${name}`).map(issue);
      return page(
        request,
        listed.filter(({ updated_at }) => updated_at >= request.url.searchParams.get("since")),
      );
    },
    "PATCH /notifications/threads/{thread_id}": (_request, id) => {
      threads.find((thread) => thread.id === Number(id)).feed.unread = false;
      return { status: 205 };
    },
    "GET /repos/{owner}/{repo}/issues/{issue_number}": ofThread((thread) => ({ json: issue(thread) })),
    "GET /repos/{owner}/{repo}/issues/{issue_number}/timeline": ofThread((thread, request) =>
      page(request, thread.timeline),
    ),
    "GET /repos/{owner}/{repo}/pulls/{pull_number}": ofThread((thread) => ({ json: pull(thread) })),
    "GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews": ofThread((thread, request) =>
      page(request, thread.reviews),
    ),
    "GET /repos/{owner}/{repo}/pulls/{pull_number}/comments": ofThread((thread, request) =>
      page(request, thread.lines),
    ),
    "GET /repos/{owner}/{repo}": (_request, owner, name) => ({
      json: {
        ...repository(`${owner}/${name}`),
        ...all(stamp(0), "pushed_at created_at updated_at"),
        ...{ network_count: 0, subscribers_count: 0, has_discussions: false },
      },
    }),
    "GET /repos/{owner}/{repo}/pulls": (request, owner, name) =>
      page(
        request,
        threads.filter(({ repo, isPr, state }) => repo === `${owner}/${name}` && isPr && state === "open").map(pull),
      ),
    "POST /repos/{owner}/{repo}/pulls": ({ body }, owner, name) => ({
      status: 201,
      json: pull(open(`${owner}/${name}`, { ...JSON.parse(body), author: self, isPr: true }).state),
    }),
    "POST /repos/{owner}/{repo}/issues/{issue_number}/comments": ofThread((thread, { body }) => {
      handles.get(thread).comment(self, JSON.parse(body).body);
      return { status: 201, json: thread.timeline.at(-1) };
    }),
    "POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews": ofThread((thread, request) => {
      const { event, body } = JSON.parse(request.body);
      const state = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" }[event];
      handles.get(thread).review(self, state ?? "PENDING", body);
      return { json: thread.reviews.at(-1) };
    }),
    "POST /repos/{owner}/{repo}/statuses/{sha}": ({ body }, _owner, _repo, sha) => {
      const unset = {
        ...all(null, "avatar_url target_url creator"),
        ...all(stamp(Date.now()), "created_at updated_at"),
      };
      statuses.push({ ...NODE, ...unset, ...JSON.parse(body), sha });
      return { status: 201, json: statuses.at(-1) };
    },
    "GET /repos/{owner}/{repo}/commits/{ref}/status": (_request, owner, name, sha) => ({
      json: {
        ...{ ...NODE, ...urls("commit"), sha, state: "pending", total_count: 0 },
        repository: repository(`${owner}/${name}`),
        statuses: [...new Map(statuses.filter((one) => one.sha === sha).map((one) => [one.context, one])).values()],
      },
    }),
    "GET /repos/{owner}/{repo}/commits/{ref}/check-runs": (_request, _owner, _name, sha) => {
      const check_runs = jobsAt(sha).map((job) => ({
        ...{ ...job, ...urls("details"), external_id: "", check_suite: null, pull_requests: [], app: ACTIONS },
        output: { ...all(null, "title summary text"), annotations_count: 0, ...urls("annotations") },
      }));
      return { json: { total_count: check_runs.length, check_runs } };
    },
    // A commit's jobs form one run, which has the id of the first.
    "GET /repos/{owner}/{repo}/actions/runs": ({ url }, owner, name) => {
      const found = jobsAt(url.searchParams.get("head_sha"));
      const workflow_runs = found.slice(0, 1).map((job) => ({
        ...{ ...job, ...urls("jobs logs check_suite artifacts cancel rerun workflow"), updated_at: job.created_at },
        ...{ ...all("ci", "path event display_title"), ...all(null, "head_branch head_commit pull_requests") },
        ...all(repository(`${owner}/${name}`), "repository head_repository"),
        ...all(1, "workflow_id run_number"),
        conclusion: found.some(({ conclusion }) => conclusion === "failure") ? "failure" : "success",
      }));
      return { json: { total_count: workflow_runs.length, workflow_runs } };
    },
    "GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs": (_request, _owner, _name, id) => {
      const found = jobsAt(jobs[Number(id) - 1].sha).map((job) => ({
        ...{ ...job, ...urls("run check_run"), run_id: Number(id), labels: [] },
        ...all(null, "runner_id runner_name runner_group_id runner_group_name workflow_name head_branch"),
      }));
      return { json: { total_count: found.length, jobs: found } };
    },
    "GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs": (_request, _owner, _name, id) => ({
      status: 302,
      headers: { location: `${logStore.url}/${id}` },
    }),
    "GET /repos/{owner}/{repo}/git/matching-refs/{ref}": (_request, _owner, _name, prefix) => ({
      json: [...refs]
        .filter(([ref]) => ref.startsWith(`refs/${prefix}`))
        .map(([ref, sha]) => ({ ...NODE, ref, object: { type: "commit", sha, url: NODE.url } })),
    }),
    "GET /repos/{owner}/{repo}/collaborators/{username}/permission": (_request, _owner, _repo, login) => ({
      json: {
        ...all(login === "ann" ? "write" : "read", "permission role_name"),
        user: { ...user(login), role_name: "read" },
      },
    }),
  };

  const server = await startHttp(async (request) => {
    const intercepted = await fake.intercept?.(request);
    if (intercepted) return intercepted;
    const path = request.url.pathname.replace("/api/v3", "");
    const refusal = refusalOf(request, path);
    if (refusal) return { status: refusal };
    for (const [from, to] of moved) {
      const location = `${server.url}/api/v3${path.replace(from, to)}`;
      if (`${path}/`.startsWith(`${from}/`))
        return { status: request.method === "GET" ? 301 : 307, headers: { location } };
    }
    for (const [name, answer] of Object.entries(routes)) {
      const [method, route] = name.split(" ");
      const pattern = route.replace(/\{ref\}$/, "(.+)").replace(/\{\w+\}/g, "([^/]+)");
      const match = new RegExp(`^/api/v3${pattern}$`).exec(request.url.pathname);
      if (!match || method !== request.method) continue;
      const reply = answer(request, ...match.slice(1));
      exchanges.push({ method, route, status: reply.status ?? 200, json: reply.json });
      if (method !== "GET" || reply.status) return reply;
      // The tag covers the body only, so it stays the same when a further page appears.
      const etag = `W/"${createHash("sha256").update(JSON.stringify(reply.json)).digest("hex")}"`;
      if (request.headers["if-none-match"] !== etag) return { ...reply, headers: { ...reply.headers, etag } };
      notModified.push(path);
      return { status: 304, headers: { etag } };
    }
    return { status: 404 };
  });

  function refusalOf(request: HttpRequest, path: string): number | undefined {
    const { authorization } = request.headers;
    if (app?.isSigned(request)) return /^\/app\b/.test(path) ? undefined : 401;
    const personal = { "Bearer github-token": "classic", [`Bearer ${FINE_GRAINED_TOKEN}`]: "fineGrained" };
    const kind = app?.valid.has(authorization) ? "app" : personal[authorization];
    if (!kind) return 401;
    return REFUSED[kind].test(path) ? 403 : undefined;
  }

  function open(repo: string, { author = "ann", isPr = false, time = Date.now(), ...more }: Json = {}) {
    const number = threads.filter((other) => other.repo === repo).length + 1;
    const thread: Json = {
      id: ++lastId,
      repo,
      number,
      author,
      isPr,
      time,
      title: `Thread ${number}`,
      body: "",
      ...more,
    };
    threads.push(Object.assign(thread, { state: "open", merged: false, timeline: [], reviews: [], lines: [] }));
    const event = (kind: string, actor: string, details: object, at = Date.now()) => {
      const common = { ...NODE, ...all(null, "commit_id commit_url performed_via_github_app") };
      thread.timeline.push({
        ...common,
        id: ++lastId,
        event: kind,
        actor: user(actor),
        created_at: stamp(at),
        ...details,
      });
      return handle;
    };
    const said = (actor: string, body: string) => ({
      ...{ user: user(actor), body, author_association: "NONE", ...urls("html issue pull_request") },
      ...all(stamp(Date.now()), "created_at updated_at"),
    });
    const line = (review: number, actor: string, body: string) =>
      thread.lines.push({
        ...{ ...NODE, id: ++lastId, pull_request_review_id: review, ...said(actor, body), path: "a.ts" },
        ...{ ...all("0", "diff_hunk commit_id original_commit_id"), ...links("self html pull_request") },
      });
    const handle = {
      number,
      state: thread,
      assign: (actor: string, at?: number) => event("assigned", actor, { assignee: user("bot") }, at),
      unassign: (actor: string) => event("unassigned", actor, { assignee: user("bot") }),
      label: (actor: string) => event("labeled", actor, { label: { name: "bug", color: "f00" } }),
      requestReview: (actor: string) =>
        event("review_requested", actor, { review_requester: user(actor), requested_reviewer: user("bot") }),
      comment: (actor: string, body: string) => event("commented", actor, said(actor, body)),
      review(actor: string, state: string, body: string, lineComment?: string) {
        const review = { ...NODE, id: ++lastId, ...said(actor, body), ...links("html pull_request"), commit_id: "0" };
        thread.reviews.push({ ...review, state, submitted_at: stamp(Date.now()) });
        if (lineComment) line(review.id, actor, lineComment);
        return handle;
      },
      /** Puts it in the feed. Without a reason, the last one sticks. */
      notify(reason: string = thread.feed.reason, { unread = true, at = Date.now() } = {}) {
        thread.feed = { reason, unread, time: at };
        lastModified += 1000;
        return handle;
      },
    };
    handles.set(thread, handle);
    return handle;
  }

  const stop = async () => void (await Promise.all([server.stop(), logStore.stop()]));
  return Object.assign(fake, server, {
    open,
    threads,
    exchanges,
    statuses,
    jobs,
    refs,
    moved,
    notModified,
    logStore,
    stop,
  });
}
