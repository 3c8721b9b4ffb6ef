import type { GetIssueResponse, Subtask } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { blockersFirst } from "../../model/edges/blockers-first.js";
import { isBlocking, isParent } from "../../model/edges/edge-types.js";
import { toIssue } from "../../model/issues/messages.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { Snapshot } from "../../store/snapshot.js";
import { NodeNames } from "../edges/names.js";
import { readRecentHistory } from "../history/issue-history.js";
import { totalOf } from "./counts.js";
import { dependencyTree, toTreeNode } from "./trees.js";

export async function getIssue(snapshot: Snapshot, id: string, call: Call): Promise<GetIssueResponse> {
  const issue = await snapshot.issue(id);
  const dependencies = await snapshot.neighboursOf(issue, "out");
  const dependents = await snapshot.neighboursOf(issue, "in");
  const below = await dependencyTree(snapshot, issue, "out");
  const above = await dependencyTree(snapshot, issue, "in");
  const names = await NodeNames.ofNeighbours(snapshot, call, [...dependencies, ...below.branches]);
  const children = dependents
    .filter((link) => isParent(link.edge) && link.issue.live)
    .map((link) => link.issue)
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  const blockers = await snapshot.neighbours(
    children.filter(({ edges_out }) => edges_out > 1),
    "out",
    isBlocking,
  );
  const ordered = blockersFirst(
    children.map(({ key }) => key),
    (key) => blockers.get(key)?.map((link) => link.issue.key) ?? [],
  );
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
    subtasks: ordered.map((key) => toSubtask(snapshot.node(key))),
    subtask_done: children.filter(({ category }) => category === "closed").length,
    subtask_total: children.length,
    ...(await readRecentHistory(snapshot, issue)),
    claim: lease ? { account: lease.account, agent: lease.agent, expires_at: lease.expires_at } : undefined,
    subscribers: [...issue.subscribers],
  };
}

function toSubtask({ id, title, status, category, priority, assignee, blocked }: IssueRow): Subtask {
  return { id, title, status, category, priority: String(priority), assignee, blocked };
}
