import { z } from "zod";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import { githubApi } from "../../../../libs/server/forge-api/github-address.js";
import { ItemFault } from "../../model/fault.js";
import type { Item, Status } from "../../model/item.js";
import type { Move } from "../../model/status.js";
import type { BackendContext, Comment } from "../backend.js";
import { CLOSED, type Linked, postOnce, timesOf } from "../forge-issues.js";
import { allNodes, commonFields, connection, type Graphql, graphqlClient, PAGE_INFO } from "../graphql.js";

const LINKED = "number state repository { nameWithOwner }";

/** GitHub's limits on an issue's labels and blockers are below the page size, so one page is enough. */
export const ISSUE_FIELDS = `
  id ${LINKED} stateReason title body url createdAt updatedAt
  labels(first: 100) { nodes { id name color } ${PAGE_INFO} }
  blockedBy(first: 100) { nodes { ${LINKED} } ${PAGE_INFO} }
  parent { ${LINKED} }
  milestone { number }
  subIssuesSummary { total }`;

const ADD_COMMENT = `mutation ($id: ID!, $body: String!) { addComment(input: { subjectId: $id, body: $body }) { clientMutationId } }`;

const linked = z.object({ number: z.number(), state: z.string(), repository: z.object({ nameWithOwner: z.string() }) });

export const issue = linked.extend({
  id: z.string(),
  stateReason: z.string().nullable(),
  title: z.string(),
  body: z.string(),
  ...commonFields,
  labels: connection(z.object({ id: z.string(), name: z.string(), color: z.string() })),
  blockedBy: connection(linked),
  parent: linked.nullable(),
  milestone: z.object({ number: z.number() }).nullable(),
  subIssuesSummary: z.object({ total: z.number() }),
});

export type Issue = z.infer<typeof issue>;

export function githubClient({ url, token_env }: ConfigOf<"github">, { token, signal }: BackendContext): Graphql {
  const base = githubApi(url).replace(/\/v3$/, "");
  return graphqlClient(base, `Bearer ${token(token_env)}`, signal);
}

export function toLinked({ repository, number, state }: z.infer<typeof linked>): Linked {
  return { repo: repository.nameWithOwner, number, isClosed: state === "CLOSED" };
}

export function originOf({ url, repository }: Issue): string {
  return `${new URL(url).host}/${repository.nameWithOwner}`;
}

/** Returns undefined for an open issue. */
export function closedStatus({ state, stateReason }: Issue): Status | undefined {
  if (state !== "CLOSED") return undefined;
  const isDropped = stateReason === "NOT_PLANNED" || stateReason === "DUPLICATE";
  return isDropped ? { name: stateReason.toLowerCase().replace("_", " "), category: "cancelled" } : CLOSED;
}

export function plainFields(found: Issue): Pick<Item, "title" | "labels" | "url" | "created_at" | "updated_at"> {
  const { title, labels, blockedBy, url } = found;
  if (labels.pageInfo.hasNextPage || blockedBy.pageInfo.hasNextPage) {
    throw new ItemFault("it has over 100 labels or blockers: remove some");
  }
  return { title, labels: labels.nodes, url, ...timesOf(found) };
}

export async function setState(graphql: Graphql, id: string, move: Move): Promise<void> {
  const change =
    move === "close"
      ? "closeIssue(input: { issueId: $id, stateReason: COMPLETED })"
      : "reopenIssue(input: { issueId: $id })";
  await graphql(`mutation ($id: ID!) { ${change} { clientMutationId } }`, { id });
}

export async function addComment(graphql: Graphql, id: string, comment: Comment): Promise<void> {
  const query = `query ($id: ID!, $after: String) {
    node(id: $id) { ... on Issue { comments(first: 100, after: $after) { nodes { body } ${PAGE_INFO} } } }
  }`;
  const shape = z.object({ node: z.object({ comments: connection(z.object({ body: z.string() })) }) });
  const existing = await allNodes(async (after) => (await graphql(query, { id, after }, shape)).node.comments);
  await postOnce(comment, existing, (body) => graphql(ADD_COMMENT, { id, body }));
}
