import { z } from "zod";
import { quote } from "../../../../libs/contracts/refusal.js";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import type { Kind } from "../../model/item.js";
import { needsMove, TARGET_CATEGORY } from "../../model/status.js";
import { type Backend, type BackendContext, SourceError, withAuthor, withOverlap } from "../backend.js";
import { allNodes, type Connection, connection, graphqlClient, pagesOf } from "../graphql.js";
import { linearCredential } from "./credential.js";
import { toProject, toStatus, toTask } from "./items.js";
import * as queries from "./queries.js";

const listOf = <List>(list: z.ZodType<List>): z.ZodType<{ list: List }> => z.object({ list });
const ownedList = <Node>(node: z.ZodType<Node>): z.ZodType<{ owner: { list: Connection<Node> } }> =>
  z.object({ owner: listOf(connection(node)) });

/** One team of a Linear workspace: its issues and its projects. */
export function linearBackend(config: ConfigOf<"linear">, context: BackendContext): Backend {
  const graphql = graphqlClient(config.url, linearCredential(config, context), context.signal);
  const mapping = config.status_mapping;

  /** Checks that the team exists. Filtering on a missing team returns nothing, as if every item had been deleted. */
  const findTeam = async (): Promise<z.infer<typeof queries.teams>["teams"]["nodes"][number]> => {
    const [team] = (await graphql(queries.TEAM, { key: config.team }, queries.teams)).teams.nodes;
    if (team) return team;
    throw new SourceError(`the token sees no team with the key ${quote(config.team)}: correct the key, or the token`);
  };

  /** Drops the trashed nodes, and fetches the remaining pages of each node's nested lists. */
  const withAllLists = async <Node extends queries.Issue | queries.Project>(
    entity: queries.Entity,
    nodes: Node[],
  ): Promise<Node[]> => {
    const kept = nodes.filter(({ trashed }) => !trashed);
    for (const node of kept) {
      for (const name of Object.keys(queries.LISTS[entity]) as queries.ListName[]) {
        const list: Connection<unknown> = node[name];
        if (!list.pageInfo.hasNextPage) continue;
        const [query, shape] = [queries.restOfList(entity, name), ownedList<unknown>(queries.ENTRIES[entity][name])];
        const page = async (after: string | null): Promise<Connection<unknown>> =>
          (await graphql(query, { id: node.id, after }, shape)).owner.list;
        list.nodes.push(...(await allNodes(page, list.pageInfo.endCursor)));
      }
    }
    return kept;
  };

  return {
    async *read({ since, resume }) {
      const team = await findTeam();
      const parseContext = { ...context, team: team.key, mapping };
      if (!resume) {
        const shape = ownedList(queries.project);
        const found = await allNodes(
          async (after) => (await graphql(queries.PROJECTS, { team: team.id, after }, shape)).owner.list,
        );
        const projects = await withAllLists("project", found);
        const known = new Set(projects.map(({ id }) => id));
        yield { entries: projects.map((project) => toProject(project, known, parseContext)) };
      }
      const filter = { team: { id: { eq: team.id } }, ...(since && { updatedAt: { gte: withOverlap(since) } }) };
      const shape = listOf(connection(queries.issue));
      const pages = pagesOf(async (after) => (await graphql(queries.ISSUES, { filter, after }, shape)).list, resume);
      for await (const { nodes, cursor } of pages) {
        yield {
          entries: (await withAllLists("issue", nodes)).map((issue) => toTask(issue, parseContext)),
          resume: cursor,
        };
      }
    },

    async move(item, move) {
      const [kind, id] = [item.kind as Kind, item.id];
      const { owner } = await graphql(queries.STATE_OF[kind], { id }, queries.ownState);
      const status = toStatus(owner.state, mapping);
      if (!needsMove(move, status)) return { changed: false, status };
      const states =
        kind === "task"
          ? (await findTeam()).states
          : (await graphql(queries.PROJECT_STATUSES, {}, listOf(queries.states))).list;
      const target = states.nodes
        .toSorted((a, b) => a.position - b.position)
        .find((state) => toStatus(state, mapping).category === TARGET_CATEGORY[move]);
      if (!target)
        throw new SourceError(`Linear has no status that means ${TARGET_CATEGORY[move]}: name one in status_mapping`);
      await graphql(queries.SET_STATE[kind], { id, state: target.id }, queries.succeeded);
      return { changed: true, status: toStatus(target, mapping) };
    },

    // Linear alters a marker in the text, but lets the caller choose a comment's id, so a retry looks for that id.
    async comment(item, comment) {
      const { id } = comment;
      const { list } = await graphql(queries.FIND_COMMENT, { id }, queries.comments);
      const input = { id, body: withAuthor(comment), [item.kind === "task" ? "issueId" : "projectId"]: item.id };
      if (list.nodes.length === 0) await graphql(queries.ADD_COMMENT, { input }, queries.succeeded);
      return true;
    },
  };
}
