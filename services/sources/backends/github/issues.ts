import { z } from "zod";
import { ItemFault } from "../../model/fault.js";
import type { Item, Status } from "../../model/item.js";
import type { Move } from "../../model/status.js";
import type { Comment } from "../backend.js";
import { CLOSED, type Linked, postOnce, timesOf } from "../forge-issues.js";
import { allNodes, commonFields, connection, type Graphql, PAGE_INFO } from "../graphql.js";
import type { Features } from "./client.js";

const LINKED = "number state repository { nameWithOwner }";

/** GitHub's limits on an issue's labels and blockers are below the page size, so one page is enough. */
export function issueFields({ blockers, subIssues }: Features): string {
  return `
    id ${LINKED} stateReason title body url createdAt updatedAt
    labels(first: 100) { nodes { id name color } ${PAGE_INFO} }
    milestone { number }
    ${blockers ? `blockedBy(first: 100) { nodes { ${LINKED} } ${PAGE_INFO} }` : ""}
    ${subIssues ? `parent { ${LINKED} } subIssuesSummary { total }` : ""}`;
}

const ADD_COMMENT = `mutation ($id: ID!, $body: String!) { addComment(input: { subjectId: $id, body: $body }) { clientMutationId } }`;

const linked = z.object({ number: z.number(), state: z.string(), repository: z.object({ nameWithOwner: z.string() }) });

export const issue = linked.extend({
  id: z.string(),
  stateReason: z.string().nullable(),
  title: z.string(),
  body: z.string(),
  ...commonFields,
  labels: connection(z.object({ id: z.string(), name: z.string(), color: z.string() })),
  blockedBy: connection(linked).default({ nodes: [], pageInfo: { hasNextPage: false, endCursor: null } }),
  parent: linked.nullable().default(null),
  milestone: z.object({ number: z.number() }).nullable(),
  subIssuesSummary: z.object({ total: z.number() }).default({ total: 0 }),
});

export type Issue = z.infer<typeof issue>;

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
