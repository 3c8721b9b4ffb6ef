import { z } from "zod";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import { COMMON_STATUSES, categoryOfWord, needsMove, TARGET_CATEGORY } from "../../model/status.js";
import { type Backend, type BackendContext, SourceError } from "../backend.js";
import { allNodes, connection, PAGE_INFO } from "../graphql.js";
import { type Card, card, cardFields, cardStatus, toItems } from "./cards.js";
import { type Features, githubClient, readFeatures } from "./client.js";
import { addComment, setState } from "./issues.js";

/** Archived cards are included, because boards archive finished work, and that is not a deletion. */
const cardsQuery = (features: Features): string => `query ($owner: String!, $number: Int!, $after: String) {
  repositoryOwner(login: $owner) { ... on ProjectV2Owner { projectV2(number: $number) {
    url
    items(first: 50, after: $after ${features.archivedCards ? "archivedStates: [ARCHIVED, NOT_ARCHIVED]" : ""}) {
      nodes { ${cardFields(features)} } ${PAGE_INFO}
    }
  } } }
}`;

const cardsByIdQuery = (features: Features): string => `query ($ids: [ID!]!) {
  nodes(ids: $ids) { ... on ProjectV2Item { ${cardFields(features)} project { url } } }
}`;

const oneCardQuery = (features: Features): string => `query ($id: ID!) {
  node(id: $id) { ... on ProjectV2Item {
    ${cardFields(features)}
    project { id field(name: "Status") { ... on ProjectV2SingleSelectField { id options { id name } } } }
  } }
}`;

const SET_COLUMN = `mutation ($project: ID!, $item: ID!, $field: ID!, $option: String!) {
  updateProjectV2ItemFieldValue(
    input: { projectId: $project, itemId: $item, fieldId: $field, value: { singleSelectOptionId: $option } }
  ) { clientMutationId }
}`;

const cards = z.object({
  repositoryOwner: z.object({ projectV2: z.object({ url: z.string(), items: connection(card) }) }),
});
/** A source that read a repository before has stored the ids of issues. Each gives an empty object. */
const noCard = z.strictObject({}).transform(() => null);
const cardsById = z.object({
  nodes: card
    .extend({ project: z.object({ url: z.string() }) })
    .or(noCard)
    .nullable()
    .array(),
});
const field = z.object({ id: z.string(), options: z.object({ id: z.string(), name: z.string() }).array() });
const oneCard = z.object({ node: card.extend({ project: z.object({ id: z.string(), field }) }) });

const IDS_PER_QUERY = 50;

/** A Projects v2 board, including its drafts. The API cannot list only what has changed, so every read is complete. */
export function githubBoardBackend(config: ConfigOf<"github">, context: BackendContext): Backend {
  const graphql = githubClient(config, context);
  const [owner, number] = (config.project ?? "").split("/");
  const words = { ...COMMON_STATUSES, ...config.status_mapping };

  /** Reads the cards that still are on the board at `url`. */
  const readById = async (url: string, all: readonly string[], features: Features): Promise<Card[]> => {
    const found: Card[] = [];
    for (let start = 0; start < all.length; start += IDS_PER_QUERY) {
      const ids = all.slice(start, start + IDS_PER_QUERY);
      const { nodes } = await graphql(cardsByIdQuery(features), { ids }, cardsById, { allowsMissing: true });
      for (const node of nodes) if (node?.project.url === url) found.push(node);
    }
    return found;
  };

  return {
    async *read({ handles }) {
      const features = await readFeatures(graphql, config.url);
      let url = "";
      const found = await allNodes(async (after) => {
        const { projectV2 } = (await graphql(cardsQuery(features), { owner, number: Number(number), after }, cards))
          .repositoryOwner;
        url = projectV2.url;
        return projectV2.items;
      });
      if (!features.archivedCards) {
        // A stored card that the list lacks may have been archived, and is then still found by its id.
        const listed = new Set(found.map(({ id }) => id));
        const absent = (await handles()).filter((id) => id && !listed.has(id));
        found.push(...(await readById(url, absent, features)));
      }
      yield { entries: toItems(url, found, words, context, features), complete: true };
    },

    async move({ handle: id }, move) {
      const query = oneCardQuery(await readFeatures(graphql, config.url));
      const { node } = await graphql(query, { id }, oneCard);
      const { project } = node;
      const issue = node.content?.__typename === "Issue" ? node.content : undefined;
      // A card in a done column may still have an open issue, for example after an interrupted close.
      const changesState = issue && (issue.state === "CLOSED" ? move === "reopen" : move === "close");
      const status = cardStatus(node, words);
      if (!changesState && !needsMove(move, status)) return { changed: false, status };

      const option = project.field.options.find(({ name }) => categoryOfWord(name, words) === TARGET_CATEGORY[move]);
      if (!option && !changesState) {
        throw new SourceError(
          `the board has no Status that means ${TARGET_CATEGORY[move]}: name one in status_mapping`,
        );
      }
      if (option && option.name !== node.fieldValueByName?.name)
        await graphql(SET_COLUMN, { project: project.id, item: id, field: project.field.id, option: option.id });
      if (changesState) await setState(graphql, issue.id, move);
      return { changed: true, status: cardStatus((await graphql(query, { id }, oneCard)).node, words) };
    },

    async comment({ handle: id }, comment) {
      const query = oneCardQuery(await readFeatures(graphql, config.url));
      const { content } = (await graphql(query, { id }, oneCard)).node;
      if (content?.__typename === "Issue") await addComment(graphql, content.id, comment);
      return content?.__typename === "Issue";
    },
  };
}
