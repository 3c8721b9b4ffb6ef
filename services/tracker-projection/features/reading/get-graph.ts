import type { GetGraphRequest, GetGraphResponse, GraphEdge, GraphNode } from "../../../../libs/contracts/index.js";
import { pageLimit } from "../../../../libs/contracts/paging.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { isParent, ordersWork } from "../../model/edges/edge-types.js";
import { LANES_OF_CATEGORY } from "../../model/issues/statuses.js";
import { signalsOf } from "../../model/readiness/signals.js";
import { wholeRows } from "../../store/reader.js";
import type { Snapshot } from "../../store/snapshot.js";
import type { EdgeRow, IssueRow } from "../../store/tables.js";
import { Names } from "../edges/names.js";
import { matching, readFilter } from "./filter.js";

export async function getGraph(snapshot: Snapshot, request: GetGraphRequest, call: Call): Promise<GetGraphResponse> {
  const limit = pageLimit(request.limit, { defaultLimit: 500, max: 10_000 });
  const found = request.id.trim()
    ? await around(snapshot, await snapshot.issue(request.id), limit)
    : await unfinished(snapshot, limit);
  const issues = found.slice(0, limit);
  const keys = new Set(issues.map(({ key }) => key));
  const names = await Names.of(snapshot, call, [...keys]);
  await snapshot.edges.loadAround(issues, "out");

  // Hidden issues all have one name, and so become one node.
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

/** Every issue that is not closed, and the far ends that they point at. It stops soon after `limit`. */
async function unfinished(snapshot: Snapshot, limit: number): Promise<IssueRow[]> {
  const issues = await matching(snapshot, readFilter())
    .$call(wholeRows("issues"))
    .where("lane", "<", Math.min(...LANES_OF_CATEGORY.closed))
    .orderBy("lane")
    .orderBy("rank")
    .limit(limit + 1)
    .execute();
  snapshot.issues.addLoaded(issues);
  const links = [...(await snapshot.neighbours(issues, "out")).values()].flat();
  return [...issues, ...new Set(links.map(({ issue }) => issue).filter(({ far_key }) => far_key))];
}

/** The issue, its parts, what waits on it, what all of these wait on, and its other direct neighbours. */
async function around(snapshot: Snapshot, root: IssueRow, limit: number): Promise<IssueRow[]> {
  const found = new Map([[root.key, root]]);
  const spread = async (
    start: readonly IssueRow[],
    direction: "out" | "in",
    follows: (edge: EdgeRow) => boolean,
  ): Promise<void> => {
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

function toGraphNode(issue: IssueRow, names: Names): GraphNode {
  const { closed, ...described } = names.describe(issue);
  if (issue.live) {
    const { issue_type: type, category, priority, ready, blocked } = issue;
    return { ...described, type, category, priority: String(priority), ready, blocked };
  }
  const isKnown = issue.far_state?.live && !names.isHidden(issue);
  const category = isKnown ? issue.far_state.category : closed ? "closed" : "";
  return {
    ...described,
    type: "",
    category,
    priority: "",
    ready: false,
    blocked: Boolean(isKnown) && signalsOf(issue).blocked,
  };
}
