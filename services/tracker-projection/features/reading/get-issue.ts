import type { GetIssueResponse, Subtask, TreeNode } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { isParent } from "../../model/edges/edge-types.js";
import { toIssue } from "../../model/issues/messages.js";
import type { Direction } from "../../store/caches/edge-cache.js";
import type { Snapshot } from "../../store/snapshot.js";
import type { IssueRow } from "../../store/tables.js";
import type { Neighbour } from "../../store/tracker-state.js";
import { Names } from "../edges/names.js";
import { readThread } from "../history/thread.js";
import { totalOf } from "./filter.js";
import { type Branch, type Tree, walkTree } from "./trees.js";

const TREE_LIMITS = { levels: 6, nodes: 200 };

export async function getIssue(snapshot: Snapshot, id: string, call: Call): Promise<GetIssueResponse> {
  const issue = await snapshot.issue(id);
  const dependencies = await snapshot.neighboursOf(issue, "out");
  const dependents = await snapshot.neighboursOf(issue, "in");
  const below = await closure(snapshot, issue, "out", dependencies);
  const above = await closure(snapshot, issue, "in", dependents);
  const names = await Names.around(snapshot, call, [...dependencies, ...below.branches]);
  const children = dependents
    .filter((link) => isParent(link.edge) && link.issue.live)
    .map((link) => link.issue)
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  const { lease } = issue;
  return {
    ref: snapshot.ref,
    issue: toIssue(issue, await snapshot.textsOf(issue)),
    is_epic: issue.issue_type === "epic",
    table_truncated: false,
    table_total: totalOf(await snapshot.repository()),
    depends_on: dependencies.map((link) => names.link(link)),
    depended_on_by: dependents.map((link) => names.link(link)),
    depends_tree: below.branches.map((branch) => toTreeNode(branch, names)),
    dependent_tree: above.branches.map((branch) => toTreeNode(branch, names)),
    tree_truncated: below.truncated || above.truncated,
    subtasks: children.map(toSubtask),
    subtask_done: children.filter(({ category }) => category === "closed").length,
    subtask_total: children.length,
    ...(await readThread(snapshot, issue)),
    claim: lease ? { account: lease.account, agent: lease.agent, expires_at: lease.expires_at } : undefined,
    subscribers: [...issue.subscribers],
  };
}

/** Empty when it would only repeat the direct edges. */
async function closure(
  snapshot: Snapshot,
  issue: IssueRow,
  direction: Direction,
  direct: readonly Neighbour[],
): Promise<Tree> {
  const near = new Set([issue.key, ...direct.map((link) => link.issue.key)]);
  const beyond = await snapshot.neighbours(
    direct.map((link) => link.issue),
    direction,
  );
  const goesFurther = [...beyond.values()].some((links) => links.some((link) => !near.has(link.issue.key)));
  return goesFurther ? walkTree(snapshot, issue, direction, TREE_LIMITS) : { branches: [], truncated: false };
}

export function toTreeNode({ edge, issue, depth }: Branch, names: Names): TreeNode {
  return { ...names.describe(issue, edge), type: edge.type, depth };
}

function toSubtask({ id, title, status, category, priority, assignee, blocked }: IssueRow): Subtask {
  return { id, title, status, category, priority: String(priority), assignee, blocked };
}
