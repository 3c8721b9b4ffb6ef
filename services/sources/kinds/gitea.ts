import { z } from "zod";
import type { ConfigOf } from "../../../libs/server/config/sources.js";
import { ForgeError, unless } from "../../../libs/server/forge-api/forge-error.js";
import { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import {
  type Backend,
  type Fault,
  itemOrFault,
  type Moved,
  markerOf,
  SourceError,
  type Surroundings,
  signed,
  withOverlap,
} from "../backend.js";
import type { Item, Ref, Status } from "../model/item.js";
import { type Move, needsMove, statusFromLabels } from "../model/status.js";
import { blockerEdge, CLOSED, OPEN, outsideEdge, readBody, utc } from "./forge-issues.js";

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
const REQUESTS_AT_ONCE = 5;

/** A Gitea repository: its issues are tasks, and its milestones projects. */
export function giteaBackend(config: ConfigOf<"gitea">, around: Surroundings): Backend {
  const { source } = around;
  const { url, repo } = config;
  const http = new ForgeHttp({
    base: `${url}/api/v1`,
    headers: { authorization: `token ${around.token(config.token_env)}` },
    pageSize: { limit: PAGE_SIZE },
    // Some lists send neither a link nor a total.
    hasNextPage: () => true,
    signal: around.signal,
  });
  const origin = `${new URL(url).host}/${repo}`;
  const pathOf = ({ kind, id }: { kind: string; id: string }): string =>
    `/repos/${repo}/${kind === "task" ? "issues" : "milestones"}/${id}`;
  const statusOf = ({ state, labels }: { state: string; labels?: Issue["labels"] }): Status =>
    state === "closed" ? CLOSED : labels ? statusFromLabels(labels, config.status_mapping) : OPEN;

  const toProject = (found: z.infer<typeof milestone>): Item | Fault => {
    const ref = { kind: "project", id: String(found.id) } as const;
    const page = `${url}/${repo}/milestone/${found.id}`;
    return itemOrFault(ref, page, () => ({
      ...ref,
      ...readBody(found.description, { source, kind: "project", origin, native: [] }),
      title: found.title,
      status: statusOf(found),
      labels: [],
      url: page,
      created_at: utc(found.created_at),
      updated_at: utc(found.updated_at),
    }));
  };

  const toTask = async (found: Issue): Promise<Item | Fault> => {
    const ref = { kind: "task", id: String(found.number) } as const;
    // A repository that has dependencies switched off answers 404.
    const blockers = (await http.list(`${pathOf(ref)}/dependencies`, blocker).catch(unless("missing"))) ?? [];
    const native = blockers.map(({ repository: { full_name }, number, state, pull_request }) =>
      pull_request
        ? outsideEdge(source, `${full_name}#${number}`, state === "closed")
        : blockerEdge({ repo: full_name, number, isClosed: state === "closed" }, repo, around),
    );
    return itemOrFault(ref, found.html_url, () => ({
      ...ref,
      ...readBody(found.body, { source, kind: "task", origin, native }),
      title: found.title,
      status: statusOf(found),
      labels: (found.labels ?? []).map((label) => ({ ...label, id: String(label.id) })),
      project: found.milestone?.id.toString(),
      url: found.html_url,
      created_at: utc(found.created_at),
      updated_at: utc(found.updated_at),
    }));
  };

  /** Gitea has no status for work in hand, so a claim assigns the token's user. */
  const assign = async (path: string, move: Move): Promise<Moved> => {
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
        while (found.length > 0) entries.push(...(await Promise.all(found.splice(0, REQUESTS_AT_ONCE).map(toTask))));
        yield { entries, resume: String(page + 1) };
      }
    },

    // Pages go by offset, so a deletion during a read moves an issue onto a page that has been read.
    async confirmGone(absent) {
      const gone: Ref[] = [];
      for (const ref of absent) if (!(await http.send(pathOf(ref)).catch(unless("missing")))) gone.push(ref);
      return gone;
    },

    async move(item, move) {
      const path = pathOf(item);
      if (move === "claim" || move === "release") return item.kind === "task" ? assign(path, move) : { changed: false };
      const found = await http.get(path, issue.pick({ state: true, labels: true }).partial({ labels: true }));
      if (!needsMove(move, statusOf(found))) return { changed: false, status: statusOf(found) };
      const state = move === "close" ? "closed" : "open";
      await http.send(path, { method: "PATCH", body: { state } }).catch((error: unknown) => {
        const isBlocked = error instanceof ForgeError && error.kind === "blocked";
        throw isBlocked
          ? new SourceError("Gitea closes no issue that has an open dependency: close that first")
          : error;
      });
      return { changed: true, status: statusOf({ ...found, state }) };
    },

    async comment(item, comment) {
      if (item.kind !== "task") return false;
      const path = `${pathOf(item)}/comments`;
      const held = await http.list(path, z.object({ body: z.string() }));
      if (held.some(({ body }) => body.includes(markerOf(comment)))) return true;
      await http.send(path, { method: "POST", body: { body: `${signed(comment)}\n\n${markerOf(comment)}` } });
      return true;
    },
  };
}
