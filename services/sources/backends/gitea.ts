import { z } from "zod";
import type { ConfigOf } from "../../../libs/server/config/sources.js";
import { giteaHttp } from "../../../libs/server/forge-api/clients.js";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import type { MoveResult } from "../model/decide-write-back.js";
import { type Fault, itemOrFault } from "../model/fault.js";
import type { Item, Ref, Status } from "../model/item.js";
import { readBody } from "../model/metadata.js";
import { type Move, needsMove, statusFromLabels } from "../model/status.js";
import { type Backend, type BackendContext, SourceError, withOverlap } from "./backend.js";
import {
  blockerEdge,
  CLOSED,
  issueAdvice,
  milestoneItem,
  OPEN,
  outsideEdge,
  postOnce,
  timesOf,
} from "./forge-issues.js";

const user = z.object({ login: z.string() });
const shared = { title: z.string(), state: z.string(), created_at: z.string(), updated_at: z.string().nullish() };
const milestone = z.object({ ...shared, id: z.number(), description: z.string() });
const issue = z.object({
  ...shared,
  number: z.number(),
  body: z.string(),
  html_url: z.string(),
  labels: z.object({ id: z.number(), name: z.string(), color: z.string() }).array().nullable(),
  milestone: z.object({ id: z.number() }).nullable(),
  assignees: user.array().nullable(),
});
const blocker = z.object({
  number: z.number(),
  state: z.string(),
  repository: z.object({ full_name: z.string() }),
  pull_request: z.unknown().optional(),
});

type Issue = z.infer<typeof issue>;

const PAGE_SIZE = 50;
const MAX_CONCURRENT_REQUESTS = 5;

/** A Gitea repository: its issues are tasks, and its milestones projects. */
export function giteaBackend(config: ConfigOf<"gitea">, context: BackendContext): Backend {
  const { source } = context;
  const { url, repo } = config;
  const http = giteaHttp({ url, signal: context.signal }, context.token(config.token_env));
  const origin = `${new URL(url).host}/${repo}`;
  const pathOf = ({ kind, id }: { kind: string; id: string }): string =>
    `/repos/${repo}/${kind === "task" ? "issues" : "milestones"}/${id}`;
  const statusOf = ({ state, labels }: { state: string; labels?: Issue["labels"] }): Status =>
    state === "closed" ? CLOSED : labels ? statusFromLabels(labels, config.status_mapping) : OPEN;

  const toProject = ({
    id: number,
    state,
    created_at,
    updated_at,
    ...found
  }: z.infer<typeof milestone>): Item | Fault => {
    const fields = { number, closed: state === "closed", createdAt: created_at, updatedAt: updated_at };
    return milestoneItem({ ...found, ...fields, url: `${url}/${repo}/milestone/${number}` }, source, repo);
  };

  const toTask = async (found: Issue): Promise<Item | Fault> => {
    const ref = { kind: "task", id: String(found.number) } as const;
    // Gitea returns 404 if the repository has dependencies turned off.
    const blockers = (await http.list(`${pathOf(ref)}/dependencies`, blocker).catch(unless("missing"))) ?? [];
    const native = blockers.map(({ repository: { full_name }, number, state, pull_request }) =>
      pull_request
        ? outsideEdge(source, `${full_name}#${number}`, state === "closed")
        : blockerEdge({ repo: full_name, number, isClosed: state === "closed" }, repo, context),
    );
    return itemOrFault(ref, found.html_url, () => ({
      ...readBody(found.body, { source, origin, native, nativeAdvice: issueAdvice }),
      ...timesOf({ createdAt: found.created_at, updatedAt: found.updated_at }),
      title: found.title,
      status: statusOf(found),
      labels: (found.labels ?? []).map((label) => ({ ...label, id: String(label.id) })),
      project: found.milestone?.id.toString(),
      url: found.html_url,
    }));
  };

  /** Gitea has no in-progress status, so a claim assigns the token's user instead. */
  const assign = async (path: string, move: Move): Promise<MoveResult> => {
    const [{ login }, { state, assignees }] = [await http.get("/user", user), await http.get(path, issue)];
    const logins = (assignees ?? []).map((assignee) => assignee.login);
    if (state === "closed" || logins.includes(login) === (move === "claim")) return { changed: false };
    const wanted = move === "claim" ? [...logins, login] : logins.filter((other) => other !== login);
    await http.send(path, { method: "PATCH", body: { assignees: wanted } });
    return { changed: true };
  };

  return {
    async *read({ since, resume }) {
      if (!resume)
        yield { entries: (await http.list(`/repos/${repo}/milestones`, milestone, { state: "all" })).map(toProject) };
      const filter = { state: "all", type: "issues", limit: PAGE_SIZE, ...(since && { since: withOverlap(since) }) };
      for (let page = Number(resume ?? 1); ; page++) {
        const found = await http.get(`/repos/${repo}/issues`, issue.array().nullable(), { query: { ...filter, page } });
        if (!found?.length) return;
        const entries: (Item | Fault)[] = [];
        while (found.length > 0)
          entries.push(...(await Promise.all(found.splice(0, MAX_CONCURRENT_REQUESTS).map(toTask))));
        yield { entries, resume: String(page + 1) };
      }
    },

    // Pages are addressed by offset, so a deletion during a read can shift an issue onto a page that was read already.
    async confirmGone(absent) {
      const gone: Ref[] = [];
      for (const ref of absent) if (!(await http.exists(pathOf(ref)))) gone.push(ref);
      return gone;
    },

    async move(item, move) {
      const path = pathOf(item);
      if (move === "claim" || move === "release") return item.kind === "task" ? assign(path, move) : { changed: false };
      const found = await http.get(path, issue.pick({ state: true, labels: true }).partial({ labels: true }));
      if (!needsMove(move, statusOf(found))) return { changed: false, status: statusOf(found) };
      const state = move === "close" ? "closed" : "open";
      if (!(await http.send(path, { method: "PATCH", body: { state } }).catch(unless("blocked"))))
        throw new SourceError("Gitea does not close an issue that has an open dependency: close that first");
      return { changed: true, status: statusOf({ ...found, state }) };
    },

    async comment(item, comment) {
      if (item.kind !== "task") return false;
      const path = `${pathOf(item)}/comments`;
      const existing = await http.list(path, z.object({ body: z.string() }));
      await postOnce(comment, existing, (body) => http.send(path, { method: "POST", body: { body } }));
      return true;
    },
  };
}
