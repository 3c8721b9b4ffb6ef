import { type Fault, itemOrFault } from "../../model/fault.js";
import type { Dependency, Item, Kind, Ref, Status } from "../../model/item.js";
import { readBody } from "../../model/metadata.js";
import { categoryOfWord, isClosed, type StatusMapping } from "../../model/status.js";
import type { BackendContext } from "../backend.js";
import { outsideEdge, timesOf } from "../forge-issues.js";
import type { Issue, Linked, Project, State } from "./queries.js";

/** Maps Linear's fixed state types to categories. Teams choose their states' names, so names cannot be relied on. */
const TYPES: StatusMapping = {
  triage: "backlog",
  backlog: "backlog",
  paused: "backlog",
  unstarted: "todo",
  planned: "todo",
  started: "in-progress",
  completed: "done",
  canceled: "cancelled",
  duplicate: "cancelled",
};

interface ParseContext extends Pick<BackendContext, "source" | "sourceFor"> {
  readonly team: string;
  readonly mapping: StatusMapping | undefined;
}

export function toStatus({ name, type }: State, mapping: StatusMapping | undefined): Status {
  return { name, category: categoryOfWord(name, mapping) ?? categoryOfWord(type, TYPES) ?? "unknown" };
}

/** In a relation, `issue` blocks `relatedIssue`. So an issue's blockers are in its inverse relations. */
export function toTask(found: Issue, context: ParseContext): Item | Fault {
  const { source, sourceFor, team, mapping } = context;
  const edge = (other: Linked | null, kind: Dependency["kind"]): Dependency[] => {
    if (!other || other.trashed) return [];
    const target = other.team.key === team ? source : sourceFor(other.team.key);
    if (target) return [{ to: { source: target, kind: "task", id: other.id }, kind }];
    return [outsideEdge(source, other.identifier, kind === "related" || isClosed(TYPES[other.state.type] ?? ""))];
  };
  const native = [
    ...found.inverseRelations.nodes.flatMap(({ type, issue }) => (type === "blocks" ? edge(issue, "blocks") : [])),
    ...found.relations.nodes.flatMap(({ type, relatedIssue }) =>
      type === "blocks" ? [] : edge(relatedIssue, "related"),
    ),
    ...edge(found.parent, "related"),
  ];
  return itemOrFault({ kind: "task", id: found.id }, found.url, () => ({
    ...sharedFields(found, found.description, { source, kind: "task", native }),
    title: found.title,
    status: toStatus(found.state, mapping),
    project: found.project?.id,
    // In Linear, 0 means no priority and 1 is the most urgent.
    priority: found.priority >= 1 && found.priority <= 4 ? String(found.priority - 1) : "",
  }));
}

/**
 * A relation links the start or end of one project to that of another. The project linked by its start is blocked.
 *
 * @param known The ids of the team's projects. The status of any other project is never read, so it does not block.
 */
export function toProject(found: Project, known: ReadonlySet<string>, { source, mapping }: ParseContext): Item | Fault {
  const relations = [...found.relations.nodes, ...found.inverseRelations.nodes];
  const native = relations.flatMap(({ project, relatedProject, anchorType, relatedAnchorType }): Dependency[] => {
    const isReversed = anchorType === "start" && relatedAnchorType !== "start";
    const [waiter, awaited] = isReversed ? [project, relatedProject] : [relatedProject, project];
    if (waiter.id !== found.id) return [];
    return [{ to: { source, kind: "project", id: awaited.id }, kind: known.has(awaited.id) ? "blocks" : "related" }];
  });
  return itemOrFault({ kind: "project", id: found.id }, found.url, () => ({
    ...sharedFields(found, found.content || found.description, { source, kind: "project", native }),
    title: found.name,
    status: toStatus(found.status, mapping),
  }));
}

function sharedFields(
  found: Issue | Project,
  text: string | null,
  { source, kind, native }: { source: string; kind: Kind; native: Dependency[] },
): Omit<Item, keyof Ref | "title" | "status"> {
  const nativeAdvice = (target: Ref): string | undefined =>
    target.kind === kind ? 'add a "blocked by" relation in Linear' : undefined;
  const body = readBody(text, { source, native, nativeAdvice });
  return { ...body, ...timesOf(found), url: found.url, labels: found.labels.nodes };
}
