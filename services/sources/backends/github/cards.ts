import { z } from "zod";
import { type Fault, itemOrFault } from "../../model/fault.js";
import { splitFooter } from "../../model/footer.js";
import { type Dependency, type Item, keyOf, type Ref, type Status } from "../../model/item.js";
import { readBody } from "../../model/metadata.js";
import { type StatusMapping, statusOf } from "../../model/status.js";
import type { BackendContext } from "../backend.js";
import { blockerEdge, type Linked, timesOf } from "../forge-issues.js";
import type { Features } from "./client.js";
import { closedStatus, type Issue, issue, issueFields, originOf, plainFields, toLinked } from "./issues.js";

export const cardFields = (features: Features): string => `
  id
  fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { name } }
  content {
    __typename
    ... on Issue { ${issueFields(features)} }
    ... on DraftIssue { title body createdAt updatedAt }
  }`;

const draft = issue.pick({ title: true, body: true, createdAt: true, updatedAt: true });

export const card = z.object({
  id: z.string(),
  fieldValueByName: z.object({ name: z.string().optional() }).nullable(),
  content: z
    .discriminatedUnion("__typename", [
      issue.extend({ __typename: z.literal("Issue") }),
      draft.extend({ __typename: z.literal("DraftIssue") }),
      z.object({ __typename: z.literal("PullRequest") }),
    ])
    .nullable(),
});

export type Card = z.infer<typeof card>;

const HIDDEN: Fault = {
  fault:
    "The token cannot see some items of the board, so none counts as deleted: give it access to their repositories.",
  key: "",
  isPrefix: true,
};

const idOf = ({ repo, number }: Linked): string => `${repo}#${number}`;

/** A closed issue's status comes from the reason it was closed, and not from its column. */
export function cardStatus({ content, fieldValueByName }: Card, words: StatusMapping): Status {
  const closed = content?.__typename === "Issue" ? closedStatus(content) : undefined;
  const column = fieldValueByName?.name;
  return closed ?? (column ? statusOf(column, words) : { name: "No Status", category: "backlog" });
}

/** Converts a whole board at once, because an edge depends on whether its target is a task or a project there. */
export function toItems(
  url: string,
  cards: readonly Card[],
  words: StatusMapping,
  context: BackendContext,
  { blockers }: Features,
): (Item | Fault)[] {
  const { source } = context;
  const refs = new Map<string, Ref>();
  for (const { content } of cards) {
    if (content?.__typename !== "Issue" || isDocument(content)) continue;
    const id = idOf(toLinked(content));
    refs.set(id, { kind: isProject(content) ? "project" : "task", id });
  }
  const edgeTo = (other: Linked): Dependency => {
    const ref = refs.get(idOf(other));
    return ref ? { to: { source, ...ref }, kind: "blocks" } : blockerEdge(other, "", context);
  };

  // Only an issue can block, and only an issue's id has a number.
  const nativeAdvice = ({ id }: Ref): string | undefined =>
    blockers && id.includes("#") ? "mark the issue as blocked by it" : undefined;

  const fromIssue = (found: Issue, ref: Ref): Omit<Item, keyof Ref | "status"> => {
    const parent = found.parent && edgeTo(toLinked(found.parent));
    const isInProject = ref.kind === "task" && parent?.to.kind === "project";
    const related: Dependency[] = parent && !isInProject ? [{ ...parent, kind: "related" }] : [];
    const native = [...found.blockedBy.nodes.map(toLinked).map(edgeTo), ...related];
    const body = readBody(found.body, { source, origin: originOf(found), native, nativeAdvice });
    return { ...body, ...plainFields(found), project: isInProject ? parent.to.id : "" };
  };

  const entries = cards.flatMap((one): (Item | Fault)[] => {
    const { id, content } = one;
    if (!content || content.__typename === "PullRequest" || isDocument(content)) return [];
    const rest = { status: cardStatus(one, words), handle: id };
    if (content.__typename === "DraftIssue") {
      const fields = { ...rest, ...timesOf(content), title: content.title, labels: [], url };
      const read = (): Omit<Item, keyof Ref> => ({ ...fields, ...readBody(content.body, { source }) });
      return [itemOrFault({ kind: "task", id }, `The draft ${id}`, read)];
    }
    const ref = refs.get(idOf(toLinked(content))) as Ref;
    const entry = itemOrFault(ref, content.url, () => ({ ...fromIssue(content, ref), ...rest }));
    // The unreadable metadata may be what marked the issue as a project, so a stored project with this id is kept too.
    return "fault" in entry
      ? [entry, { ...entry, key: keyOf({ ...ref, kind: "project" }), isSuspicion: true }]
      : [entry];
  });
  return cards.some(({ content }) => !content) ? [...entries, HIDDEN] : entries;
}

function isDocument({ title }: { title: string }): boolean {
  return title.startsWith("DESIGN: ");
}

function isProject({ parent, subIssuesSummary, body }: Issue): boolean {
  return (
    !parent && (subIssuesSummary.total > 0 || /"onetaskgraph\.item_kind"\s*:\s*"project"/.test(splitFooter(body).json))
  );
}
