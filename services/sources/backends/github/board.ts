import { z } from "zod";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import { COMMON_STATUSES, categoryOfWord, needsMove, TARGET_CATEGORY } from "../../model/status.js";
import { type Backend, type BackendContext, SourceError } from "../backend.js";
import { allNodes, connection, PAGE_INFO } from "../graphql.js";
import { CARD_FIELDS, card, cardStatus, toItems } from "./cards.js";
import { addComment, githubClient, setState } from "./issues.js";

/** Archived cards are included, because boards archive finished work, and that is not a deletion. */
const CARDS = `query ($owner: String!, $number: Int!, $after: String) {
  repositoryOwner(login: $owner) { ... on ProjectV2Owner { projectV2(number: $number) {
    url
    items(first: 50, after: $after, archivedStates: [ARCHIVED, NOT_ARCHIVED]) { nodes { ${CARD_FIELDS} } ${PAGE_INFO} }
  } } }
}`;

const ONE_CARD = `query ($id: ID!) {
  node(id: $id) { ... on ProjectV2Item {
    ${CARD_FIELDS}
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
const field = z.object({ id: z.string(), options: z.object({ id: z.string(), name: z.string() }).array() });
const oneCard = z.object({ node: card.extend({ project: z.object({ id: z.string(), field }) }) });

/** A Projects v2 board, including its drafts. The API cannot list only what has changed, so every read is complete. */
export function githubBoardBackend(config: ConfigOf<"github">, context: BackendContext): Backend {
  const graphql = githubClient(config, context);
  const [owner, number] = (config.project ?? "").split("/");
  const words = { ...COMMON_STATUSES, ...config.status_mapping };

  return {
    async *read() {
      let url = "";
      const found = await allNodes(async (after) => {
        const { projectV2 } = (await graphql(CARDS, { owner, number: Number(number), after }, cards)).repositoryOwner;
        url = projectV2.url;
        return projectV2.items;
      });
      yield { entries: toItems(url, found, words, context), complete: true };
    },

    async move({ handle: id }, move) {
      const { node } = await graphql(ONE_CARD, { id }, oneCard);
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
      return { changed: true, status: cardStatus((await graphql(ONE_CARD, { id }, oneCard)).node, words) };
    },

    async comment({ handle: id }, comment) {
      const { content } = (await graphql(ONE_CARD, { id }, oneCard)).node;
      if (content?.__typename === "Issue") await addComment(graphql, content.id, comment);
      return content?.__typename === "Issue";
    },
  };
}
