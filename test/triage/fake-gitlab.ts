import type { Json } from "../support/call.js";
import { type HttpReply, startHttp } from "../support/http.js";

const PROJECT = "Group/Sub/shop";
const PAGE_SIZE = 2;

/** GitLab at the wire, with one project, for the account `bot`. `ann` is a developer and `rob` a reporter. */
export async function startFakeGitlab() {
  const [threads, todos] = [new Map<string, Json>(), [] as Json[]];
  const people = ["ann", "rob"];
  /** Commit statuses and CI jobs, each with the `sha`, `ref` and `pipeline_id` of its pipeline. */
  const statuses: Json[] = [];
  /** Oldest first, each with `id`, `sha`, `ref` and, if it runs on a merge, `parent_ids`. */
  const pipelines: Json[] = [];
  let lastId = 0;
  const by = (username: string) => ({ id: ++lastId, author: { username }, created_at: new Date().toISOString() });

  const server = await startHttp(({ method, url, headers, body }): HttpReply => {
    if (headers["private-token"] !== "gitlab-token") return { status: 401 };
    const page = (items: unknown[]): HttpReply => {
      const number = Number(url.searchParams.get("page"));
      const next = number * PAGE_SIZE < items.length ? String(number + 1) : "";
      return { json: items.slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE), headers: { "x-next-page": next } };
    };
    const path = url.pathname.replace("/api/v4/", "").replace("projects/group%2Fsub%2Fshop/", "");
    const [first, id, last] = path.split("/");
    if (path === "user") return { json: { username: "bot" } };
    if (path === "users") return { json: [{ id: people.indexOf(url.searchParams.get("username")) }] };
    if (first === "members") return people[last] ? { json: { access_level: last === "0" ? 30 : 20 } } : { status: 404 };
    if (path === "todos") return page(todos.filter(({ state }) => state === "pending"));
    if (method === "POST" && last === "mark_as_done") {
      return {
        json: Object.assign(
          todos.find((todo) => todo.id === Number(id)),
          { state: "done" },
        ),
      };
    }
    const given = body && JSON.parse(body);
    if (path === "projects/group%2Fsub%2Fshop") return { json: { id: 1 } };
    if (first === "statuses") {
      // A status joins the newest pipeline that fits what it names, or else makes one.
      const fits = (one) =>
        one.sha === id && one.ref === (given.ref ?? one.ref) && one.id === (given.pipeline_id ?? one.id);
      if (!pipelines.some(fits)) pipelines.push({ id: ++lastId, sha: id, ref: given.ref });
      return { status: 201, json: addJob(pipelines.findLast(fits), { ...given, status: given.state }) };
    }
    if (path.endsWith("/statuses")) {
      const filters = [...url.searchParams].filter(([name]) => ["ref", "name", "pipeline_id"].includes(name));
      return page(
        statuses.filter((one) => one.sha === last && filters.every(([name, value]) => `${one[name]}` === value)),
      );
    }
    if (first === "repository")
      return { json: { parent_ids: pipelines.find(({ sha }) => sha === last)?.parent_ids ?? [] } };
    if (first === "jobs") {
      const text = statuses.find((one) => one.id === Number(id))?.log;
      return text === undefined ? { status: 404 } : { text };
    }
    if (path === "merge_requests") {
      if (given) return { status: 201, json: open(path, 100 + ++lastId, "bot", given).state };
      return page([...threads.values()].filter((one) => one.source_branch === url.searchParams.get("source_branch")));
    }
    const thread = threads.get(`${first}/${id}`);
    if (!thread) return { status: 404 };
    if (last === "approvals") return { json: { approved_by: thread.approved ? [{ user: { username: "bot" } }] : [] } };
    if (last === "approve") {
      if (given.sha !== thread.sha) return { status: 409 };
      if (thread.approved || thread.refusesApproval) return { status: 401 };
      return { status: 201, json: Object.assign(thread, { approved: given.sha }) };
    }
    if (last === "unapprove")
      return thread.approved ? { status: 201, json: Object.assign(thread, { approved: undefined }) } : { status: 404 };
    if (/^\/merge( |$)/m.test(given?.body?.replaceAll("\r", "") ?? "")) thread.state = "merged";
    if (given)
      return { status: 201, json: thread.notes[thread.notes.push({ ...by("bot"), ...given, system: false }) - 1] };
    return last === "notes" ? page(thread.notes) : { json: { ...thread, notes: undefined } };
  });

  function addJob({ id: pipeline_id, sha, ref }: Json, job: Json) {
    return statuses[statuses.push({ ...by("bot"), ...job, pipeline_id, sha, ref }) - 1];
  }

  function open(kind: "issues" | "merge_requests", iid: number, author: string, more: Json = {}) {
    const web_url = `${server.url}/${PROJECT}/-/${kind}/${iid}`;
    const thread: Json = {
      ...by(author),
      iid,
      title: kind,
      description: null,
      state: "opened",
      labels: [],
      web_url,
      notes: [],
      source_project_id: 1,
      target_project_id: 1,
      ...more,
    };
    threads.set(`${kind}/${iid}`, thread);
    const handle = {
      state: thread,
      note(actor: string, body: string, system = false, internal = false) {
        thread.notes.push({ ...by(actor), body, system, internal, type: null });
        return handle;
      },
      /** Starts a merged results pipeline for the head, which becomes the merge request's. */
      pipeline(mergeCommit: string) {
        const ref = `refs/merge-requests/${iid}/merge`;
        thread.head_pipeline = { id: ++lastId, project_id: 1, sha: mergeCommit, ref, parent_ids: ["base", thread.sha] };
        pipelines.push(thread.head_pipeline);
        return thread.head_pipeline;
      },
      todo(actor: string, action_name: string) {
        const target = {
          target_type: kind === "issues" ? "Issue" : "MergeRequest",
          target: { iid, title: thread.title, confidential: thread.confidential },
          body: thread.notes.at(-1)?.body,
          target_url: web_url,
        };
        todos.push({
          ...by(actor),
          ...target,
          action_name,
          state: "pending",
          project: { path_with_namespace: PROJECT },
        });
        return handle;
      },
    };
    return handle;
  }

  return { ...server, open, addJob, todos, threads, statuses, project: PROJECT };
}
