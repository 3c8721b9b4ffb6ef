import { sql } from "kysely";
import type { ExplainIssueResponse } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { isParent, isWait, ORDERING_TYPES } from "../../model/edges/edge-types.js";
import { toCard } from "../../model/issues/messages.js";
import { isBlocker, reasonsNotClaimable, reasonsNotReady, signalsOf } from "../../model/readiness/ready.js";
import type { Neighbour } from "../../model/rows/edge.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { Snapshot } from "../../store/snapshot.js";
import { NodeNames } from "../edges/names.js";
import { runsOfIssue } from "../fleet/queries.js";
import { readStory } from "../history/issue-history.js";
import { readDescendants } from "./descendants.js";
import { type Branch, preOrder, toTreeNode } from "./trees.js";

const MAX_SHOWN = 200;
/** Down to this depth, two queries for each level are cheaper than one recursive query. */
const PRELOAD_DEPTH = 8;

export async function explainIssue(snapshot: Snapshot, id: string, call: Call): Promise<ExplainIssueResponse> {
  const issue = await snapshot.issue(id);
  const dependencies = await snapshot.neighboursOf(issue, "out");
  const { tree, roots, isCyclic } = await traceBlockers(snapshot, issue);
  const { branches, truncated } = preOrder(tree, issue.key, MAX_SHOWN);
  const shownRoots = roots.slice(0, MAX_SHOWN);
  const names = await NodeNames.ofNeighbours(snapshot, call, [...dependencies, ...branches, ...shownRoots]);

  const { settings } = await snapshot.repository();
  const reasons = issue.ready
    ? reasonsNotClaimable(issue, settings)
    : reasonsNotReady(issue, dependencies, (node) => names.name(node));
  if (isCyclic) reasons.push("Its blockers wait on each other in a cycle: remove one of their edges.");
  for (const { issue: root } of shownRoots) {
    if (root.far_state?.blocked && !names.isHidden(root))
      reasons.push(`${names.name(root)} is itself blocked: ask in its repository.`);
  }
  return {
    ref: snapshot.ref,
    issue: toCard(issue),
    ready: issue.ready,
    reasons,
    blockers: branches.map((branch) => toTreeNode(branch, names)),
    root_blockers: shownRoots.map((branch) => toTreeNode(branch, names)),
    blockers_truncated: truncated || roots.length > MAX_SHOWN,
    story: await readStory(snapshot, issue),
    runs: await runsOfIssue(snapshot, issue),
    descendants: await readDescendants(snapshot, issue),
  };
}

/** Follows an issue's blockers, to any depth, down to the root blockers, which nothing else blocks. */
async function traceBlockers(
  snapshot: Snapshot,
  start: IssueRow,
): Promise<{ tree: Map<string, Branch[]>; roots: Branch[]; isCyclic: boolean }> {
  const tree = new Map<string, Branch[]>();
  const roots: Branch[] = [];
  const seen = new Set([start.key]);
  let level: { issue: IssueRow; branch?: Branch }[] = [{ issue: start }];
  for (let depth = 0; level.length > 0; depth++) {
    const blocked = level.map(({ issue }) => issue).filter((issue) => issue.blocked);
    if (depth === PRELOAD_DEPTH) await loadBlockers(snapshot, blocked);
    const dependencies = await snapshot.neighbours(blocked, "out");
    const next: typeof level = [];
    for (const { issue, branch } of level) {
      const blocking = (dependencies.get(issue.key) ?? []).filter(isBlocker);
      const causes: Neighbour[] = [];
      for (const link of blocking) for (const cause of await causesBehind(snapshot, link)) causes.push(cause);
      if (branch && causes.length === 0) roots.push(branch);
      const fresh = causes
        .filter((link) => !seen.has(link.issue.key) && seen.add(link.issue.key))
        .map((link) => ({ ...link, depth }));
      tree.set(issue.key, fresh);
      for (const found of fresh) next.push({ issue: found.issue, branch: found });
    }
    level = next;
  }
  return { tree, roots, isCyclic: start.blocked && roots.length === 0 };
}

/** Loads everything that these issues wait for, to any depth, in three queries. */
async function loadBlockers(snapshot: Snapshot, issues: readonly IssueRow[]): Promise<void> {
  // `offset 0` keeps each step an index lookup. Otherwise the planner may choose a join that scans all edges at each
  // level.
  const { rows } = await sql<{ key: string }>`
    with recursive reached (key) as (
      select unnest(${issues.map(({ key }) => key)}::text[]) collate "C"
      union
      select next.to_key from reached, lateral (
        select to_key from ${snapshot.table("edges")}
        where from_key = reached.key and type = any(${ORDERING_TYPES})
          and (select blocked from ${snapshot.table("issues")} where issues.key = reached.key limit 1)
        offset 0
      ) as next
    )
    select key from reached`.execute(snapshot.trx);
  await snapshot.issues.load(rows.map(({ key }) => key));
  const blocked = rows.map(({ key }) => snapshot.node(key)).filter((issue) => issue.blocked);
  await snapshot.edges.loadAround(blocked, "out");
}

/** A `waits-for` edge is blocked by its target's active children, and any other edge by the target itself. */
async function causesBehind(snapshot: Snapshot, link: Neighbour): Promise<Neighbour[]> {
  if (!isWait(link.edge) || link.issue.far_key) return [link];
  const children = await snapshot.neighboursOf(link.issue, "in", isParent);
  return children.filter(({ issue }) => signalsOf(issue).active).map(({ issue }) => ({ edge: link.edge, issue }));
}
