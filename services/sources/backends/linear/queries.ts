import { z } from "zod";
import { commonFields, connection, PAGE_INFO } from "../graphql.js";

const LABEL = "id name color";
const LINKED = "id identifier trashed state { type } team { key }";
const PROJECT_RELATION = "anchorType relatedAnchorType project { id } relatedProject { id }";

/** The lists nested in an issue and in a project, with the fields to select from their entries. */
export const LISTS = {
  issue: { labels: LABEL, relations: `type relatedIssue { ${LINKED} }`, inverseRelations: `type issue { ${LINKED} }` },
  project: { labels: LABEL, relations: PROJECT_RELATION, inverseRelations: PROJECT_RELATION },
} as const;

export type Entity = keyof typeof LISTS;
export type ListName = keyof (typeof LISTS)[Entity];

/** Nested page sizes multiply a query's cost, so they are small, and a longer list gets its own query. */
function lists(entity: Entity): string {
  return Object.entries(LISTS[entity])
    .map(([list, fields]) => `${list}(first: 10, includeArchived: true) { nodes { ${fields} } ${PAGE_INFO} }`)
    .join("\n");
}

export function restOfList(entity: Entity, list: ListName): string {
  return `query ($id: String!, $after: String) {
    owner: ${entity}(id: $id) {
      list: ${list}(first: 100, after: $after, includeArchived: true) { nodes { ${LISTS[entity][list]} } ${PAGE_INFO} }
    }
  }`;
}

export const TEAM = `query ($key: String!) {
  teams(first: 1, filter: { key: { eqIgnoreCase: $key } }) { nodes { id key states(first: 100) { nodes { id name type position } } } }
}`;

/** Archived issues are included, because teams archive finished work, and that is not a deletion. */
export const ISSUES = `query ($filter: IssueFilter, $after: String) {
  list: issues(first: 50, after: $after, filter: $filter, includeArchived: true, orderBy: createdAt) {
    nodes {
      id identifier title description url createdAt updatedAt priority trashed
      state { name type } project { id } parent { ${LINKED} } ${lists("issue")}
    }
    ${PAGE_INFO}
  }
}`;

export const PROJECTS = `query ($team: String!, $after: String) {
  owner: team(id: $team) {
    list: projects(first: 50, after: $after, includeArchived: true, orderBy: createdAt) {
      nodes { id name description content url createdAt updatedAt trashed status { name type } ${lists("project")} }
      ${PAGE_INFO}
    }
  }
}`;

export const STATE_OF = {
  task: "query ($id: String!) { owner: issue(id: $id) { state { name type } } }",
  project: "query ($id: String!) { owner: project(id: $id) { state: status { name type } } }",
};

export const SET_STATE = {
  task: "mutation ($id: String!, $state: String!) { done: issueUpdate(id: $id, input: { stateId: $state }) { success } }",
  project:
    "mutation ($id: String!, $state: String!) { done: projectUpdate(id: $id, input: { statusId: $state }) { success } }",
};

export const PROJECT_STATUSES = "query { list: projectStatuses(first: 100) { nodes { id name type position } } }";

export const FIND_COMMENT =
  "query ($id: ID!) { list: comments(first: 1, includeArchived: true, filter: { id: { eq: $id } }) { nodes { id } } }";

export const ADD_COMMENT = "mutation ($input: CommentCreateInput!) { done: commentCreate(input: $input) { success } }";

const identified = z.object({ id: z.string() });
const state = z.object({ name: z.string(), type: z.string() });
export const ownState = z.object({ owner: z.object({ state }) });
export const comments = z.object({ list: z.object({ nodes: identified.array() }) });
export const states = z.object({ nodes: state.extend({ id: z.string(), position: z.number() }).array() });
export const succeeded = z.object({ done: z.object({ success: z.literal(true) }) });
export const teams = z.object({ teams: z.object({ nodes: identified.extend({ key: z.string(), states }).array() }) });

const trashed = z.boolean().nullable();
const linked = identified.extend({
  identifier: z.string(),
  trashed,
  state: state.pick({ type: true }),
  team: z.object({ key: z.string() }),
});
const label = identified.extend({ name: z.string(), color: z.string() });
const projectRelation = z.object({
  anchorType: z.string(),
  relatedAnchorType: z.string(),
  project: identified,
  relatedProject: identified,
});
const shared = identified.extend({ ...commonFields, trashed, labels: connection(label) });

export const ENTRIES = {
  issue: {
    labels: label,
    relations: z.object({ type: z.string(), relatedIssue: linked }),
    inverseRelations: z.object({ type: z.string(), issue: linked }),
  },
  project: { labels: label, relations: projectRelation, inverseRelations: projectRelation },
};

export const issue = shared.extend({
  identifier: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  priority: z.number(),
  state,
  project: identified.nullable(),
  parent: linked.nullable(),
  relations: connection(ENTRIES.issue.relations),
  inverseRelations: connection(ENTRIES.issue.inverseRelations),
});

export const project = shared.extend({
  name: z.string(),
  description: z.string(),
  content: z.string().nullable(),
  status: state,
  relations: connection(projectRelation),
  inverseRelations: connection(projectRelation),
});

export type Issue = z.infer<typeof issue>;
export type Project = z.infer<typeof project>;
export type Linked = z.infer<typeof linked>;
export type State = z.infer<typeof state>;
