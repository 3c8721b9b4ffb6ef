import { type RawBuilder, sql } from "kysely";
import type { GetGraphRequest, GetGraphResponse, GraphEdge, GraphNode } from "../../../../libs/contracts/index.js";
import { pageLimit } from "../../../../libs/contracts/paging.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { isParent, ordersWork } from "../../model/edges/edge-types.js";
import { LANES_OF_CATEGORY } from "../../model/issues/statuses.js";
import { signalsOf } from "../../model/readiness/ready.js";
import type { Direction } from "../../model/rows/edge.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { matching } from "../../store/issue-filter.js";
import type { Snapshot } from "../../store/snapshot.js";
import { NodeNames } from "../edges/names.js";

export async function getGraph(snapshot: Snapshot, request: GetGraphRequest, call: Call): Promise<GetGraphResponse> {
  const limit = pageLimit(request.limit, { defaultLimit: 500, max: 10_000 });
  const found = request.id.trim()
    ? await around(snapshot, await snapshot.issue(request.id), limit)
    : await unfinished(snapshot, limit, request.linked);
  const issues = found.slice(0, limit);
  const keys = new Set(issues.map(({ key }) => key));
  const names = await NodeNames.of(snapshot, call, issues);
  await snapshot.edges.loadAround(issues, "out");

  // All hidden issues have the same name, so they are merged into one node.
  const nodes = new Map<string, GraphNode>();
  const edges = new Map<string, GraphEdge>();
  for (const issue of issues) {
    const node = toGraphNode(issue, names);
    if (!nodes.has(node.id) || node.category !== "closed") nodes.set(node.id, node);
    for (const { to_key, type } of snapshot.edges.around(issue.key, "out")) {
      const edge = { from: issue.id, to: names.name({ key: to_key }), type };
      if (keys.has(to_key)) edges.set(JSON.stringify(edge), edge);
    }
  }
  return { ref: snapshot.ref, nodes: [...nodes.values()], edges: [...edges.values()], truncated: found.length > limit };
}

/** Returns the issues that are not closed, and the mirrors that they point at. It stops soon after `limit`. */
async function unfinished(snapshot: Snapshot, limit: number, linked: boolean): Promise<IssueRow[]> {
  const notClosed = matching(snapshot).where("lane", "<", Math.min(...LANES_OF_CATEGORY.closed));
  const chosen = linked ? notClosed.where("key", "in", linkedKeys(snapshot)).modifyEnd(REPLAN) : notClosed;
  const issues = await snapshot.issues.fetch(chosen.orderBy(sql`lane, rank`).limit(limit + 1));
  const links = [...(await snapshot.neighbours(issues, "out")).values()].flat();
  return [...issues, ...new Set(links.map(({ issue }) => issue).filter(({ far_key }) => far_key))];
}

/** Selects both ends of each edge that leads from an unfinished issue to another, or to another repository. */
function linkedKeys(snapshot: Snapshot): RawBuilder<string> {
  const ends = snapshot
    .inRepository("issues")
    .where(sql<boolean>`((live and category <> 'closed') or far_key is not null)`)
    .select("key");
  const edges = snapshot.inRepository("edges").where("from_key", "in", ends).where("to_key", "in", ends);
  return sql`${edges.select(sql`unnest(array[from_key, to_key])`.as("key"))}`;
}

/** Returns the issue, its descendants, all that these wait for, all that waits for them, and its direct neighbours. */
async function around(snapshot: Snapshot, root: IssueRow, limit: number): Promise<IssueRow[]> {
  const found = new Map([[root.key, root]]);
  const spread = async (start: IssueRow[], direction: Direction, follows: typeof isParent): Promise<void> => {
    for (let level = start; level.length > 0 && found.size <= limit; ) {
      const links = [...(await snapshot.neighbours(level, direction, follows)).values()].flat();
      level = links.map(({ issue }) => issue).filter((issue) => !found.has(issue.key) && found.set(issue.key, issue));
    }
  };
  await spread([root], "in", isParent);
  const parts = [...found.values()];
  await spread(parts, "out", ordersWork);
  await spread(parts, "in", ordersWork);
  for (const direction of ["out", "in"] as const) {
    for (const { issue } of await snapshot.neighboursOf(root, direction)) found.set(issue.key, issue);
  }
  return [...found.values()];
}

function toGraphNode(issue: IssueRow, names: NodeNames): GraphNode {
  const { closed, ...described } = names.describe(issue);
  if (issue.live) {
    const { issue_type: type, category, priority, ready, blocked } = issue;
    return { ...described, type, category, priority: String(priority), ready, blocked };
  }
  const isKnown = issue.far_state?.live && !names.isHidden(issue);
  const category = isKnown ? issue.far_state.category : closed ? "closed" : "";
  const blocked = Boolean(isKnown) && signalsOf(issue).blocked;
  return { ...described, type: "", category, priority: "", ready: false, blocked };
}
