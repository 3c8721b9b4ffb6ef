import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Departure, QueuedChange, RedBase } from "../../../libs/contracts/index.js";

/** One branch's queue, and what is known about the branch. Times are in milliseconds. */
export interface QueueState {
  readonly branch: string;
  readonly changes: readonly QueuedChange[];
  /** The tree of the branch's tip, as the first change's worker last saw it. */
  readonly tipTree: string;
  readonly depth: number;
  /** How many more changes must land before one may join without having passed the check by itself. */
  readonly caution: number;
  readonly red?: RedBase | undefined;
  /** The failing tree that the branch last moved on from. */
  readonly repaired?: Readonly<{ tree: string; at: number }> | undefined;
  /** A failure from before this time no longer counts. */
  readonly recheckAt: number;
  /** The commits of the branch that runs are checking. */
  readonly baseChecks: readonly Readonly<{ run_id: string; tree: string }>[];
  /** The issues of failures that are over. */
  readonly issuesToClose: readonly string[];
}

const FIRST_DEPTH = 32;
const MIN_DEPTH = 2;
const MAX_DEPTH = 1_000;
const CAUTION_AFTER_FAILURE = 50;

export function emptyQueue(branch: string): QueueState {
  const base = { recheckAt: 0, baseChecks: [], issuesToClose: [] };
  return { branch, changes: [], tipTree: "", depth: FIRST_DEPTH, caution: 0, ...base };
}

/** Whether the queue depends on a run that could end, or has an issue to close. */
export function isBusy({ changes, baseChecks, issuesToClose }: QueueState): boolean {
  return changes.length + baseChecks.length + issuesToClose.length > 0;
}

export function branchOf(body: EventBody): string {
  if (body.$case === "change_left_queue") return body.value.departure?.branch ?? "";
  return "branch" in body.value ? (body.value.branch ?? "") : "";
}

export function evolveQueue(queue: QueueState, body: EventBody, time: number): QueueState {
  const { changes, baseChecks, red } = queue;
  switch (body.$case) {
    case "change_queued": {
      const { change, index } = body.value;
      return change ? { ...queue, changes: changes.toSpliced(index, 0, change) } : queue;
    }
    case "queued_change_moved": {
      const { run_id, index, by } = body.value;
      const moved = changes.filter((change) => change.run_id === run_id).map((change) => ({ ...change, moved_by: by }));
      return { ...queue, changes: without(changes, run_id).toSpliced(index, 0, ...moved) };
    }
    case "candidate_reported": {
      const { run_id, candidate, on_tip } = body.value;
      return {
        ...queue,
        changes: changes.map((change) => (change.run_id === run_id ? { ...change, candidate } : change)),
        tipTree: (on_tip && candidate?.parent_tree) || queue.tipTree,
      };
    }
    case "change_left_queue":
      return body.value.departure ? afterDeparture(queue, body.value.departure) : queue;
    case "tree_checked": {
      const { run_id, passed, is_base } = body.value;
      if (is_base) return { ...queue, baseChecks: without(baseChecks, run_id) };
      return passed ? queue : { ...queue, caution: CAUTION_AFTER_FAILURE };
    }
    case "base_check_started": {
      const { run_id, tree } = body.value;
      return { ...queue, baseChecks: [...without(baseChecks, run_id), { run_id, tree }] };
    }
    case "base_check_abandoned":
      return { ...queue, baseChecks: without(baseChecks, body.value.run_id) };
    case "base_recheck_requested":
      return { ...queue, recheckAt: time };
    case "base_failed": {
      const { commit, tree, needs_new_issue } = body.value;
      const fresh = { since: new Date(time).toISOString(), issue_id: "", held_jobs: [] };
      return { ...queue, red: { ...(red && !needs_new_issue ? red : fresh), commit, tree } };
    }
    case "base_issue_filed": {
      const { issue_id } = body.value;
      return red && !red.issue_id ? { ...queue, red: { ...red, issue_id } } : withIssueToClose(queue, issue_id);
    }
    case "base_recovered": {
      const { tree, issue_id, job_id } = body.value;
      const repaired = red && red.tree !== tree ? { tree: red.tree, at: time } : undefined;
      const green = { ...queue, red: undefined, repaired };
      // A run that lands the issue's own change closes the issue itself.
      return issue_id && issue_id !== job_id ? withIssueToClose(green, issue_id) : green;
    }
    case "base_issue_closed":
      return { ...queue, issuesToClose: queue.issuesToClose.filter((id) => id !== body.value.issue_id) };
    default:
      return queue;
  }
}

/** The depth grows by one with each landing, and halves with each failure that wasted the checks behind it. */
function afterDeparture(queue: QueueState, { run_id, reason, candidate }: Departure): QueueState {
  const rest = { ...queue, changes: without(queue.changes, run_id) };
  if (reason === "landed") {
    const depth = Math.min(queue.depth + 1, MAX_DEPTH);
    return { ...rest, depth, caution: Math.max(queue.caution - 1, 0), tipTree: candidate?.tree ?? "" };
  }
  if (reason !== "check_failed" && reason !== "review") return rest;
  // A depth that has grown while the queue was short was never put to the test.
  const tested = Math.min(queue.depth, Math.max(queue.changes.length, FIRST_DEPTH));
  return { ...rest, depth: Math.max(Math.floor(tested / 2), MIN_DEPTH) };
}

function withIssueToClose(queue: QueueState, id: string): QueueState {
  return { ...queue, issuesToClose: [...queue.issuesToClose, id] };
}

function without<Item extends { readonly run_id: string }>(items: readonly Item[], runId: string): Item[] {
  return items.filter(({ run_id }) => run_id !== runId);
}
