import { Refusal } from "../../../../libs/contracts/refusal.js";
import { MAX_EDGES } from "../../../../libs/domain/issues/limits.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { invalidField, tooMany } from "../../model/arguments.js";
import { edgeRemoval } from "../../model/edges/decide.js";
import { isParent, isWait, PARENT } from "../../model/edges/edge-types.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { mirrorKeyOf } from "../../model/rows/keys.js";
import { checkOwnership } from "../../model/sources/ownership.js";
import { timeOfMs } from "../../model/time.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import { type EdgeEnds, findCycle, findLocalCycle, UNDECIDED } from "./cycle-check.js";
import { type FarChecks, lockGraph } from "./far-checks.js";
import { refreshMirrors } from "./mirrors.js";
import { NodeNames } from "./names.js";

export interface NewEdge {
  readonly from: IssueRow;
  /** The target, which may be in another repository. */
  readonly to: IssueRow;
  readonly type: string;
  readonly anyChildren?: boolean;
}

const MAX_PATH_SHOWN = 20;

/** For a command that adds many edges. */
export interface Bulk {
  readonly farChecks: FarChecks;
  /** Maps the ids of new issues to the names to use in an error, since the error rolls their creation back. */
  readonly aliases?: ReadonlyMap<string, string>;
}

/**
 * Adds an edge, unless it would create a cycle. Returns false if the edge already exists. The command must either hold
 * `EdgeTargets.locks`, or pass `bulk` and run its `farChecks`.
 */
export async function addEdge(
  session: TrackerSession,
  call: Call,
  { from, to, type, anyChildren = false }: NewEdge,
  bulk?: Bulk,
): Promise<boolean> {
  const { view } = session;
  const toKey = localKeyOf(from, to);
  const any_children = anyChildren && isWait({ type });
  await view.edges.loadAround([from], "out");
  const existing = view.edges.around(from.key, "out").find((edge) => edge.to_key === toKey && edge.type === type);
  if (existing?.any_children === any_children) return false;
  if (!existing && from.edges_out >= MAX_EDGES) throw tooMany("edges", from.id);

  await checkForCycle(session, call, { from_key: from.key, to_key: to.key, type }, bulk);
  if (from.key === to.key)
    throw invalidField("to", `An edge cannot lead from ${from.id} to itself: name another issue.`);

  const isFar = toKey !== to.key;
  if (isFar) {
    await refreshMirrors(session, [toKey]);
    bulk?.farChecks.mirrorKeys.add(toKey);
  }
  if (existing) await session.append(edgeRemoval(existing));
  const ends = { issue_id: from.id, depends_on_id: to.id, far_repository_id: isFar ? to.repository_id : "" };
  const edge = { ...ends, type, any_children, created_at: timeOfMs(session.now), created_by: call.actor.account };
  await session.append({ $case: "edge_added", value: { edge: { ...edge, source: "", expects_target: false } } });
  return true;
}

async function checkForCycle(
  session: TrackerSession,
  call: Call,
  edge: EdgeEnds,
  bulk: Bulk | undefined,
): Promise<void> {
  const cycle = await findLocalCycle(session.view, edge);
  if (!cycle) return;
  if (cycle !== UNDECIDED) throw await describeCycle(session.view, call, cycle, bulk?.aliases);
  if (bulk) bulk.farChecks.cycleChecks.push((graph) => refuseCycle(graph, call, edge, bulk.aliases));
  else await refuseCycle(await lockGraph(session), call, edge);
}

/** Throws `dependency_cycle` if a new edge would create one. */
export async function refuseCycle(
  state: TrackerState,
  call: Call,
  edge: EdgeEnds,
  aliases?: Bulk["aliases"],
): Promise<void> {
  const cycle = await findCycle(state, edge);
  if (cycle) throw await describeCycle(state, call, cycle, aliases);
}

async function describeCycle(
  state: TrackerState,
  call: Call,
  cycle: readonly string[],
  aliases: Bulk["aliases"],
): Promise<Refusal> {
  const nodes = cycle.map((key) => ({ key }));
  const names = await NodeNames.of(state, call, nodes);
  return cycleRefusal(nodes.map((node) => names.name(node)).map((name) => aliases?.get(name) ?? name));
}

/** Makes `parent` an issue's only parent or, if it is undefined, leaves the issue with none. */
export async function setParent(
  session: TrackerSession,
  call: Call,
  key: string,
  parent: IssueRow | undefined,
  bulk?: Bulk,
): Promise<void> {
  const { view } = session;
  for (const { edge } of await view.neighboursOf(view.node(key), "out", isParent)) {
    if (parent && edge.to_key === localKeyOf(view.node(key), parent)) continue;
    await session.append(...checkOwnership(view.node(key), [edgeRemoval(edge)]));
  }
  if (parent) await addEdge(session, call, { from: view.node(key), to: parent, type: PARENT }, bulk);
}

/** The key to store as an edge's target: that of `to` itself or, if `to` is in another repository, of its mirror. */
function localKeyOf(from: IssueRow, to: IssueRow): string {
  return to.repository_id === from.repository_id ? to.key : mirrorKeyOf(from.repository_id, to.key);
}

function cycleRefusal(names: readonly string[]): Refusal {
  // Consecutive hidden issues are shown as one, so that the caller cannot even count them.
  const steps = names.filter((name, index) => index === 0 || index === names.length - 1 || name !== names[index - 1]);
  const half = MAX_PATH_SHOWN / 2;
  const shown =
    steps.length > MAX_PATH_SHOWN
      ? [...steps.slice(0, half), `(${steps.length - MAX_PATH_SHOWN} more)`, ...steps.slice(-half)]
      : steps;
  const path = shown.join(" -> ");
  const message = `This would create a dependency cycle (${path}): remove one of those edges first.`;
  return new Refusal("dependency_cycle", message, { path });
}
