import { z } from "zod";
import { quote } from "../../../../libs/contracts/refusal.js";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import { type Backend, SourceError, type Surroundings, signed, withOverlap } from "../../backend.js";
import type { Kind } from "../../model/item.js";
import { GOALS, needsMove } from "../../model/status.js";
import { allNodes, type Connection, connection, graphqlClient, pagesOf } from "../graphql.js";
import { toProject, toStatus, toTask } from "./items.js";
import * as queries from "./queries.js";

const listOf = <List>(list: z.ZodType<List>): z.ZodType<{ list: List }> => z.object({ list });
const ownedList = <Node>(node: z.ZodType<Node>): z.ZodType<{ owner: { list: Connection<Node> } }> =>
  z.object({ owner: listOf(connection(node)) });

/** One team of a Linear workspace: its issues and its projects. */
export function linearBackend(config: ConfigOf<"linear">, around: Surroundings): Backend {
  const token = around.token(config.token_env);
  const graphql = graphqlClient(config.url, token.startsWith("lin_oauth_") ? `Bearer ${token}` : token, around.signal);
  const mapping = config.status_mapping;

  /** A filter on a team that is not there would give an empty list, which would look like a deletion of everything. */
  const findTeam = async (): Promise<z.infer<typeof queries.teams>["teams"]["nodes"][number]> => {
    const [team] = (await graphql(queries.TEAM, { key: config.team }, queries.teams)).teams.nodes;
    if (team) return team;
    throw new SourceError(`the token sees no team with the key ${quote(config.team)}: correct the key, or the token`);
  };

  /** Leaves out what is in the trash, and fetches the rest of each inner list that its first page did not hold. */
  const whole = async <Node extends queries.Issue | queries.Project>(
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
      const reading = { ...around, team: team.key, mapping };
      if (!resume) {
        const shape = ownedList(queries.project);
        const found = await allNodes(
          async (after) => (await graphql(queries.PROJECTS, { team: team.id, after }, shape)).owner.list,
        );
        const projects = await whole("project", found);
        const known = new Set(projects.map(({ id }) => id));
        yield { entries: projects.map((project) => toProject(project, known, reading)) };
      }
      const filter = { team: { id: { eq: team.id } }, ...(since && { updatedAt: { gte: withOverlap(since) } }) };
      const shape = listOf(connection(queries.issue));
      const pages = pagesOf(async (after) => (await graphql(queries.ISSUES, { filter, after }, shape)).list, resume);
      for await (const { nodes, cursor } of pages) {
        yield { entries: (await whole("issue", nodes)).map((issue) => toTask(issue, reading)), resume: cursor };
      }
    },

    async move(item, move) {
      const [kind, id] = [item.kind as Kind, item.id];
      const { owner } = await graphql(
        queries.STATE_OF[kind],
        { id },
        z.object({ owner: z.object({ state: queries.state }) }),
      );
      const status = toStatus(owner.state, mapping);
      if (!needsMove(move, status)) return { changed: false, status };
      const states =
        kind === "task"
          ? (await findTeam()).states
          : (await graphql(queries.PROJECT_STATUSES, {}, listOf(queries.states))).list;
      const goal = states.nodes
        .toSorted((a, b) => a.position - b.position)
        .find((state) => toStatus(state, mapping).category === GOALS[move]);
      if (!goal) throw new SourceError(`Linear has no status that means ${GOALS[move]}: name one in status_mapping`);
      await graphql(queries.SET_STATE[kind], { id, state: goal.id }, queries.succeeded);
      return { changed: true, status: toStatus(goal, mapping) };
    },

    // Linear rewrites a marker in the text, and lets the caller choose a comment's id.
    async comment(item, comment) {
      const { id } = comment;
      const { list } = await graphql(
        queries.FIND_COMMENT,
        { id },
        listOf(z.object({ nodes: queries.identified.array() })),
      );
      const input = { id, body: signed(comment), [item.kind === "task" ? "issueId" : "projectId"]: item.id };
      if (list.nodes.length === 0) await graphql(queries.ADD_COMMENT, { input }, queries.succeeded);
      return true;
    },
  };
}
