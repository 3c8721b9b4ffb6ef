import type { Json } from "../../support/call.js";
import { faultyPages, paged, startGraphql } from "./graphql-server.js";
import { githubSchema, graphql } from "./schemas.js";
import { type World, withFooter } from "./world.js";

const TOKEN = "a-token-for-github";
const COLUMNS = ["Backlog", "Todo", "In Progress", "In Review", "Done"];
const now = () => new Date().toISOString();
const whole = (list: () => Json[]) => paged(list, undefined, 100);

/** A fake GitHub with the repository acme/app, and a board on which all of its issues are. */
export async function githubWorld(reads: "repo" | "board", schema = githubSchema()) {
  const [issues, milestones, cards]: Json[][] = [[], [], []];
  const pages = faultyPages();
  let count = 0;
  const byId = (id: string) => [...issues, ...cards].find((node) => node.id === id);
  const touch = (id: string, fields: object) => Object.assign(byId(id), { updatedAt: now(), ...fields }) && {};
  const project = {
    id: "board",
    url: "https://github.test/orgs/acme/projects/7",
    field: () => ({
      __typename: "ProjectV2SingleSelectField",
      id: "status",
      options: COLUMNS.map((name) => ({ id: `option ${name}`, name })),
    }),
    items: (given: Json) =>
      paged(
        () => cards.filter(({ isArchived }) => !isArchived || given.archivedStates?.includes("ARCHIVED")),
        pages.onPage,
      )(given),
  };

  const server = await startGraphql(schema, "/api/graphql", `Bearer ${TOKEN}`, {
    viewer: { id: "bot" },
    node: ({ id }) => byId(id),
    nodes: ({ ids }) =>
      ids.map((id) => byId(id) ?? new graphql.GraphQLError("No such node", { extensions: { type: "NOT_FOUND" } })),
    repository: ({ owner, name }) =>
      `${owner}/${name}` === "acme/app"
        ? {
            milestones: paged(() => milestones),
            issues: (given: Json) =>
              paged(
                () => issues.filter(({ updatedAt }) => updatedAt >= (given.filterBy.since ?? "")),
                pages.onPage,
              )(given),
          }
        : null,
    repositoryOwner: () => ({ __typename: "Organization", projectV2: ({ number }) => (number === 7 ? project : null) }),
    closeIssue: ({ input }) => touch(input.issueId, { state: "CLOSED", stateReason: input.stateReason }),
    reopenIssue: ({ input }) => touch(input.issueId, { state: "OPEN", stateReason: "REOPENED" }),
    addComment: ({ input: { subjectId, body } }) =>
      touch(subjectId, { said: [...byId(subjectId).said, { id: `c${++count}`, body }] }),
    addAssigneesToAssignable: ({ input }) => touch(input.assignableId, { assigned: input.assigneeIds }),
    removeAssigneesFromAssignable: ({ input }) => touch(input.assignableId, { assigned: [] }),
    updateProjectV2ItemFieldValue: ({ input }) =>
      touch(input.itemId, { column: input.value.singleSelectOptionId.slice("option ".length) }),
  });

  const addCard = (content: Json, column?: string): Json => {
    const card = { __typename: "ProjectV2Item", id: `PVTI_${++count}`, project, content, column };
    cards.push(card);
    const fieldValueByName = () =>
      card.column && { __typename: "ProjectV2ItemFieldSingleSelectValue", name: card.column };
    return Object.assign(card, { fieldValueByName });
  };
  const addIssue = (fields: Json, column = "Todo"): Json => {
    const number = ++count;
    const issue = {
      __typename: "Issue",
      id: `I_${number}`,
      number,
      body: "",
      state: "OPEN",
      url: `https://github.test/acme/app/issues/${number}`,
      repository: { nameWithOwner: "acme/app" },
      createdAt: now(),
      updatedAt: now(),
      named: [],
      blockers: [],
      said: [],
      assigned: [],
      labels: whole(() => issue.named.map((name) => ({ id: `L_${name}`, name, color: "336699" }))),
      blockedBy: whole(() => issue.blockers),
      blocking: whole(() => issues.filter(({ blockers }) => blockers.includes(issue))),
      comments: paged(() => issue.said),
      assignees: whole(() => issue.assigned.map((id) => ({ id }))),
      subIssuesSummary: () => ({ total: issues.filter(({ parent }) => parent === issue).length }),
      ...fields,
    };
    issues.push(issue);
    return Object.assign(issue, { card: addCard(issue, column) });
  };

  const isBoard = reads === "board";
  const idOf = ({ number }: Json) => (isBoard ? `acme/app#${number}` : String(number));
  const find = (id: string) => issues.find((issue) => idOf(issue) === id);
  const change = async (id: string, fields: object) => void touch(find(id).id, fields);
  const world: World = {
    config: {
      kind: "github",
      url: server.url,
      token_env: "GITHUB_TOKEN",
      ...(isBoard ? { project: "acme/7" } : { repo: "acme/app" }),
    },
    env: { GITHUB_TOKEN: TOKEN },
    async add(sketch) {
      const { title, label, inReview, project: within } = sketch;
      const named = [label, inReview && !isBoard && "status: In Review"].filter(Boolean);
      const place = isBoard
        ? { parent: find(within) }
        : { milestone: milestones.find((milestone) => idOf(milestone) === within) };
      return idOf(addIssue({ title, body: withFooter(sketch), named, ...place }, inReview ? "In Review" : "Todo"));
    },
    async addProject(title) {
      if (isBoard) return idOf(addIssue({ title }));
      const number = ++count;
      const url = `https://github.test/acme/app/milestone/${number}`;
      milestones.push({ id: `M_${number}`, number, title, closed: false, url, createdAt: now(), updatedAt: now() });
      return String(number);
    },
    retitle: (id, title) => change(id, { title }),
    async setClosed(id, closed) {
      await change(id, { state: closed ? "CLOSED" : "OPEN", stateReason: closed ? "COMPLETED" : "REOPENED" });
      find(id).card.column = closed ? "Done" : "Todo";
    },
    async remove(id) {
      cards.splice(cards.indexOf(find(id).card), 1);
      issues.splice(issues.indexOf(find(id)), 1);
    },
    // It leaves `updatedAt` alone, since GitHub is not known to move it.
    setBlocker: async (id, blocker, blocks) =>
      void Object.assign(find(id), { blockers: blocks ? [find(blocker)] : [] }),
    async look(id) {
      const { state, assigned, card, said } = find(id);
      const inHand = isBoard ? card.column === "In Progress" : assigned.length > 0;
      return { closed: state === "CLOSED", inHand, comments: said.map(({ body }) => body) };
    },
    stamp: async () => server.mutations,
    breakReads: pages.breakReads,
  };
  return { ...world, server, pages, milestones, addIssue, addCard, find };
}
