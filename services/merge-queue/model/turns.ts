import type { QueuedChange, QueueTurn } from "../../../libs/contracts/index.js";
import type { TurnState } from "../../../libs/domain/runs/merge-queue.js";
import type { QueueState } from "./queue.js";

export interface Turn extends QueueTurn {
  readonly state: TurnState;
  /** The change's candidate is on top of what will be ahead of it, as far as the queue knows. */
  readonly isCurrent: boolean;
}

const NO_PARENT = { parent_tree: "", parent_run_id: "", parent_job_id: "", departure: undefined, isCurrent: false };

export const LEFT: Turn = { ...NO_PARENT, state: "left" };

/**
 * Says what each change's worker should do, by run. A change goes on top of the nearest one ahead that has not failed.
 * One that has failed keeps its place until it is first, because the cause may be a change ahead that never lands.
 *
 * While the branch is red, every change is tried on the tip at once, so that one which repairs it waits for no other.
 */
export function turnsOf({ changes, tipTree, depth, red }: QueueState): Map<string, Turn> {
  const turns = new Map<string, Turn>();
  let parent: QueuedChange | undefined;
  let [stacked, isParentKnown] = [0, true];
  for (const [index, change] of changes.entries()) {
    const parent_tree = parent?.candidate?.tree ?? tipTree;
    const isCurrent: boolean = isParentKnown && change.candidate?.parent_tree === parent_tree;
    const mayStart = isParentKnown && stacked < depth && (parent?.candidate?.shared ?? true);
    if (red) turns.set(change.run_id, { ...NO_PARENT, state: "first", parent_tree: red.tree, isCurrent: true });
    else if (index === 0) turns.set(change.run_id, { ...NO_PARENT, state: "first", isCurrent });
    else if (!isCurrent && !mayStart) turns.set(change.run_id, { ...NO_PARENT, state: "waiting" });
    else {
      const on = { parent_tree, parent_run_id: parent?.run_id ?? "", parent_job_id: parent?.job_id ?? "" };
      turns.set(change.run_id, { ...NO_PARENT, ...on, state: parent ? "stacked" : "on_tip", isCurrent });
    }
    isParentKnown = isCurrent;
    if (isCurrent && !hasFailed(change)) [parent, stacked] = [change, stacked + 1];
  }
  return turns;
}

function hasFailed({ candidate }: QueuedChange): boolean {
  return candidate?.state === "failed" || candidate?.state === "conflict";
}

/** Counts the changes at the front that only have to be pushed. Putting another ahead would waste their checks. */
export function countReady(queue: QueueState): number {
  const turns = turnsOf(queue);
  const isReady = ({ run_id, candidate }: QueuedChange): boolean =>
    candidate?.state === "landing" || (candidate?.state === "passed" && turns.get(run_id)?.isCurrent === true);
  const index = queue.changes.findIndex((change) => !isReady(change));
  return index === -1 ? queue.changes.length : index;
}
