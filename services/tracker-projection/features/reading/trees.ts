import type { TreeNode } from "../../../../libs/contracts/index.js";
import type { Direction, Neighbour } from "../../model/rows/edge.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { NodeNames } from "../edges/names.js";

export interface Branch extends Neighbour {
  /** 0 for a direct edge. */
  readonly depth: number;
}

export interface Tree {
  /** In pre-order. Each issue appears once, at its smallest depth. */
  readonly branches: Branch[];
  readonly truncated: boolean;
}

const MAX_DEPTH = 6;
const MAX_NODES = 200;

/** Returns the tree of an issue's dependencies or dependents. It is empty if it would only repeat the direct edges. */
export async function dependencyTree(state: TrackerState, root: IssueRow, direction: Direction): Promise<Tree> {
  const direct = (await state.neighboursOf(root, direction)).map(({ issue }) => issue);
  const near = new Set([root, ...direct].map(({ key }) => key));
  const beyond = [...(await state.neighbours(direct, direction)).values()];
  const goesFurther = beyond.some((links) => links.some((link) => !near.has(link.issue.key)));
  return goesFurther ? walkTree(state, root, direction) : { branches: [], truncated: false };
}

/** Searches the graph breadth first. An issue that is reached by several paths is added only once. */
async function walkTree(state: TrackerState, root: IssueRow, direction: Direction): Promise<Tree> {
  const children = new Map<string, Branch[]>();
  const seen = new Set([root.key]);
  let truncated = false;
  let level = [root];
  for (let depth = 0; level.length > 0 && depth <= MAX_DEPTH; depth++) {
    const next: IssueRow[] = [];
    for (const [key, links] of await state.neighbours(level, direction)) {
      const fresh = links.filter((link) => !seen.has(link.issue.key) && seen.add(link.issue.key));
      const branches = fresh.map((link) => ({ ...link, depth }));
      if (depth === MAX_DEPTH) truncated ||= fresh.length > 0;
      else children.set(key, branches);
      for (const { issue } of fresh) next.push(issue);
    }
    // Only a level's first nodes can be among the first in pre-order, so the others need not be expanded.
    level = next.slice(0, MAX_NODES);
  }
  const tree = preOrder(children, root.key, MAX_NODES);
  return { branches: tree.branches, truncated: tree.truncated || truncated };
}

/**
 * Flattens a tree that is given as a map from each key to its branches. It does not recurse, since trees can be deep.
 */
export function preOrder(children: ReadonlyMap<string, readonly Branch[]>, rootKey: string, max: number): Tree {
  const branches: Branch[] = [];
  const pending = (children.get(rootKey) ?? []).toReversed();
  for (let branch = pending.pop(); branch; branch = pending.pop()) {
    if (branches.length === max) return { branches, truncated: true };
    branches.push(branch);
    for (const child of (children.get(branch.issue.key) ?? []).toReversed()) pending.push(child);
  }
  return { branches, truncated: false };
}

export function toTreeNode({ edge, issue, depth }: Branch, names: NodeNames): TreeNode {
  return { ...names.describe(issue, edge), type: edge.type, depth };
}
