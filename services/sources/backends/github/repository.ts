import { z } from "zod";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import { githubHttp } from "../../../../libs/server/forge-api/clients.js";
import type { MoveResult } from "../../model/decide-write-back.js";
import { type Fault, itemOrFault } from "../../model/fault.js";
import type { Dependency, Item, Status } from "../../model/item.js";
import { readBody } from "../../model/metadata.js";
import { type Move, needsMove, statusFromLabels } from "../../model/status.js";
import { type Backend, type BackendContext, withOverlap } from "../backend.js";
import { blockerEdge, CLOSED, issueAdvice, milestoneItem, OPEN } from "../forge-issues.js";
import { allNodes, commonFields, connection, PAGE_INFO, pagesOf } from "../graphql.js";
import { type Features, githubClient, githubCredential, readFeatures } from "./client.js";
import {
  addComment,
  closedStatus,
  type Issue,
  issue,
  issueFields,
  originOf,
  plainFields,
  setState,
  toLinked,
} from "./issues.js";

const issuesQuery = (
  features: Features,
): string => `query ($owner: String!, $name: String!, $after: String, $since: DateTime) {
  repository(owner: $owner, name: $name) {
    issues(first: 50, after: $after, filterBy: { since: $since }, orderBy: { field: CREATED_AT, direction: ASC }) {
      nodes { ${issueFields(features)} } ${PAGE_INFO}
    }
  }
}`;

const MILESTONES = `query ($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    milestones(first: 100, after: $after) { nodes { number title description closed url createdAt updatedAt } ${PAGE_INFO} }
  }
}`;

const oneIssueQuery = (features: Features): string => `query ($id: ID!) {
  viewer { id }
  node(id: $id) { ... on Issue { ${issueFields(features)} assignees(first: 100) { nodes { id } } } }
}`;

const milestone = z.object({
  number: z.number(),
  title: z.string(),
  description: z.string().nullable(),
  closed: z.boolean(),
  ...commonFields,
});
const identified = z.object({ id: z.string() });
const issues = z.object({ repository: z.object({ issues: connection(issue) }) });
const milestones = z.object({ repository: z.object({ milestones: connection(milestone) }) });
const oneIssue = z.object({
  viewer: identified,
  node: issue.extend({ assignees: z.object({ nodes: identified.array() }) }),
});

/** A GitHub repository: its issues are tasks, and its milestones projects. */
export function githubRepositoryBackend(config: ConfigOf<"github">, repo: string, context: BackendContext): Backend {
  const { source } = context;
  const graphql = githubClient(config, context);
  const [owner, name] = repo.split("/");
  const statusOf = (found: Issue): Status =>
    closedStatus(found) ?? statusFromLabels(found.labels.nodes, config.status_mapping);

  const toTask = (found: Issue, { blockers }: Features): Item | Fault => {
    const ref = { kind: "task", id: String(found.number) } as const;
    // The name comes from the response, because after a rename GitHub accepts the old name but returns the new one.
    const edgeTo = (other: Issue["blockedBy"]["nodes"][number]): Dependency =>
      blockerEdge(toLinked(other), found.repository.nameWithOwner, context);
    const parent: Dependency[] = found.parent ? [{ ...edgeTo(found.parent), kind: "related" }] : [];
    const native = [...found.blockedBy.nodes.map(edgeTo), ...parent];
    return itemOrFault(ref, found.url, () => ({
      ...plainFields(found),
      ...readBody(found.body, {
        source,
        origin: originOf(found),
        native,
        nativeAdvice: blockers ? issueAdvice : undefined,
      }),
      status: statusOf(found),
      project: found.milestone?.number.toString(),
      handle: found.id,
    }));
  };

  /** A GitHub issue has no in-progress status, so a claim assigns the token's user instead. An App cannot be assigned. */
  const moveIssue = async (id: string, move: Move): Promise<MoveResult> => {
    if (config.app && (move === "claim" || move === "release")) return { changed: false };
    const { viewer, node } = await graphql(oneIssueQuery(await readFeatures(graphql, config.url)), { id }, oneIssue);
    if (move === "close" || move === "reopen") {
      if (!needsMove(move, statusOf(node))) return { changed: false, status: statusOf(node) };
      await setState(graphql, id, move);
      return { changed: true, status: move === "close" ? CLOSED : statusOf({ ...node, state: "OPEN" }) };
    }
    const isAssigned = node.assignees.nodes.some((assignee) => assignee.id === viewer.id);
    if (closedStatus(node) || isAssigned === (move === "claim")) return { changed: false };
    const change = move === "claim" ? "addAssigneesToAssignable" : "removeAssigneesFromAssignable";
    const mutation = `mutation ($id: ID!, $user: ID!) { ${change}(input: { assignableId: $id, assigneeIds: [$user] }) { clientMutationId } }`;
    await graphql(mutation, { id, user: viewer.id });
    return { changed: true };
  };

  /** Uses the REST API, because the GraphQL API cannot change a milestone. */
  const moveMilestone = async (number: string, move: Move): Promise<MoveResult> => {
    if (move === "claim" || move === "release") return { changed: false };
    const http = githubHttp({ url: config.url, signal: context.signal }, githubCredential(config, context));
    const [path, status] = [`/repos/${repo}/milestones/${number}`, move === "close" ? CLOSED : OPEN];
    const changed = (await http.get(path, z.object({ state: z.string() }))).state !== status.name;
    if (changed) await http.send(path, { method: "PATCH", body: { state: status.name } });
    return { changed, status };
  };

  return {
    async *read({ since, resume }) {
      const features = await readFeatures(graphql, config.url);
      if (!resume) {
        const found = await allNodes(
          async (after) => (await graphql(MILESTONES, { owner, name, after }, milestones)).repository.milestones,
        );
        yield { entries: found.map((one) => milestoneItem(one, source, repo)) };
      }
      const filter = { owner, name, since: since ? withOverlap(since) : null };
      const pages = pagesOf(
        async (after) => (await graphql(issuesQuery(features), { ...filter, after }, issues)).repository.issues,
        resume,
      );
      for await (const { nodes, cursor } of pages)
        yield { entries: nodes.map((node) => toTask(node, features)), resume: cursor };
    },

    move: (item, move) => (item.kind === "task" ? moveIssue(item.handle, move) : moveMilestone(item.id, move)),

    async comment(item, comment) {
      if (item.kind === "task") await addComment(graphql, item.handle, comment);
      return item.kind === "task";
    },
  };
}
