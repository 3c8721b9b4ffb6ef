import { sql } from "kysely";
import type { ExplainIssueResponse } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { isParent, isWait, ORDERING_TYPES } from "../../model/edges/edge-types.js";
import { toCard } from "../../model/issues/messages.js";
import { reasonsNotReady, reasonsPassedOver } from "../../model/readiness/reasons.js";
import { holdsBack, signalsOf } from "../../model/readiness/signals.js";
import type { Snapshot } from "../../store/snapshot.js";
import type { IssueRow } from "../../store/tables.js";
import type { Neighbour } from "../../store/tracker-state.js";
import { Names } from "../edges/names.js";
import { runsOfIssue } from "../fleet/queries.js";
import { readStory } from "../history/thread.js";
import { toTreeNode } from "./get-issue.js";
import { type Branch, preOrder } from "./trees.js";

const MOST_SHOWN = 200;
/** Up to here, two queries a level are cheaper than one that looks ahead. */
const SHALLOW = 8;

export async function explainIssue(snapshot: Snapshot, id: string, call: Call): Promise<ExplainIssueResponse> {
  const issue = await snapshot.issue(id);
  const dependencies = await snapshot.neighboursOf(issue, "out");
  const { tree, roots, isCyclic } = await traceBlockers(snapshot, issue);
  const { branches, truncated } = preOrder(tree, issue.key, MOST_SHOWN);
  const shownRoots = roots.slice(0, MOST_SHOWN);
  const names = await Names.around(snapshot, call, [...dependencies, ...branches, ...shownRoots]);

  const { settings } = await snapshot.repository();
  const reasons = issue.ready
    ? reasonsPassedOver(issue, settings)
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
    blockers_truncated: truncated || roots.length > MOST_SHOWN,
    story: await readStory(snapshot, issue),
    runs: await runsOfIssue(snapshot, issue),
  };
}

/** Follows what holds an issue back to its ends, however far away they are. */
async function traceBlockers(
  snapshot: Snapshot,
  start: IssueRow,
): Promise<{ tree: Map<string, Branch[]>; roots: Branch[]; isCyclic: boolean }> {
  const tree = new Map<string, Branch[]>();
  const roots: Branch[] = [];
  const seen = new Set([start.key]);
  let level: { issue: IssueRow; branch?: Branch }[] = [{ issue: start }];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth === SHALLOW)
      await loadBlockers(
        snapshot,
        level.map(({ issue }) => issue.key),
      );
    const dependencies = await snapshot.neighbours(
      level.map(({ issue }) => issue).filter(({ blocked }) => blocked),
      "out",
    );
    const next: typeof level = [];
    for (const { issue, branch } of level) {
      const holding = (dependencies.get(issue.key) ?? []).filter((link) => holdsBack(link.edge, link.issue));
      const causes: Neighbour[] = [];
      for (const link of holding) for (const cause of await causesBehind(snapshot, link)) causes.push(cause);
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

/** Loads all that these issues wait on, however far away, in three queries. */
async function loadBlockers(snapshot: Snapshot, keys: readonly string[]): Promise<void> {
  const { reader } = snapshot;
  // `offset 0` keeps each step an index lookup, where a join could scan all edges once a level.
  const { rows } = await sql<{ key: string }>`
    with recursive reached (key) as (
      select unnest(${keys}::text[]) collate "C"
      union
      select next.to_key from reached, lateral (
        select to_key from ${reader.table("edges")}
        where from_key = reached.key and type = any(${ORDERING_TYPES})
          and (select blocked from ${reader.table("issues")} where issues.key = reached.key limit 1)
        offset 0
      ) as next
    )
    select key from reached`.execute(reader.trx);
  await snapshot.issues.load(rows.map(({ key }) => key));
  await snapshot.edges.loadAround(
    rows.map(({ key }) => snapshot.node(key)).filter(({ blocked }) => blocked),
    "out",
  );
}

/** A `waits-for` edge is held by its target's active children, and any other by the target itself. */
async function causesBehind(snapshot: Snapshot, link: Neighbour): Promise<Neighbour[]> {
  if (!isWait(link.edge) || link.issue.far_key) return [link];
  const children = await snapshot.neighboursOf(link.issue, "in", isParent);
  return children.filter(({ issue }) => signalsOf(issue).active).map(({ issue }) => ({ edge: link.edge, issue }));
}
