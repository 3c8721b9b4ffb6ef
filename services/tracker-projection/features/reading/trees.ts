import type { Direction } from "../../store/caches/edge-cache.js";
import type { IssueRow } from "../../store/tables.js";
import type { Neighbour, TrackerState } from "../../store/tracker-state.js";

export interface Branch extends Neighbour {
  /** 0 for a direct edge. */
  readonly depth: number;
}

export interface Tree {
  /** In pre-order. An issue is there once, at its least depth. */
  readonly branches: Branch[];
  readonly truncated: boolean;
}

export interface TreeLimits {
  readonly levels: number;
  readonly nodes: number;
}

/** Walks the graph from an issue, a level at a time. Cycles and diamonds add nothing twice. */
export async function walkTree(
  state: TrackerState,
  root: IssueRow,
  direction: Direction,
  { levels, nodes }: TreeLimits,
): Promise<Tree> {
  const children = new Map<string, Branch[]>();
  const seen = new Set([root.key]);
  let truncated = false;
  let level = [root];
  for (let depth = 0; level.length > 0 && depth <= levels; depth++) {
    const next: IssueRow[] = [];
    for (const [key, links] of await state.neighbours(level, direction)) {
      const fresh = links.filter((link) => !seen.has(link.issue.key) && seen.add(link.issue.key));
      if (depth === levels) truncated ||= fresh.length > 0;
      else
        children.set(
          key,
          fresh.map((link) => ({ ...link, depth })),
        );
      for (const { issue } of fresh) next.push(issue);
    }
    // Only the first of a level can be among the first in pre-order.
    level = next.slice(0, nodes);
  }
  const tree = preOrder(children, root.key, nodes);
  return { branches: tree.branches, truncated: tree.truncated || truncated };
}

/** Flattens a tree that is given as each key's branches. It does not recurse, since a tree can be very deep. */
export function preOrder(children: ReadonlyMap<string, readonly Branch[]>, rootKey: string, most: number): Tree {
  const branches: Branch[] = [];
  const pending = (children.get(rootKey) ?? []).toReversed();
  for (let branch = pending.pop(); branch; branch = pending.pop()) {
    if (branches.length === most) return { branches, truncated: true };
    branches.push(branch);
    for (const child of (children.get(branch.issue.key) ?? []).toReversed()) pending.push(child);
  }
  return { branches, truncated: false };
}
