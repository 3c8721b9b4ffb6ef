import { isDeepStrictEqual } from "node:util";
import { clipEnd } from "../../../libs/common/text/clip.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Candidate, Departure, QueuedChange } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { DepartureReason } from "../../../libs/domain/runs/merge-queue.js";
import { recovery } from "./decide-base.js";
import type { QueueState } from "./queue.js";
import { countReady, turnsOf } from "./turns.js";

export type Joining = Pick<QueuedChange, "run_id" | "job_id" | "title" | "impact" | "checked">;

export interface Leaving extends Partial<Pick<Departure, "detail" | "commit" | "by">> {
  readonly reason: DepartureReason;
}

const MAX_DETAIL_LENGTH = 2_000;

export function changeOf({ changes }: QueueState, runId: string): QueuedChange | undefined {
  return changes.find(({ run_id }) => run_id === runId);
}

/**
 * Adds a change by impact, and then by age. The first change keeps its place, so that a stream of urgent work cannot
 * stop the queue.
 *
 * A change that has not passed the check by itself saves one check if it passes here, and wastes all those behind it if
 * it fails. It may join only if checks have not failed lately, and its own can start at once.
 */
export function decideJoin(queue: QueueState, joining: Joining, now: number): EventBody[] {
  const { branch, changes, caution, depth, red } = queue;
  if (changeOf(queue, joining.run_id)) return [];
  if (!joining.checked && (caution > 0 || red || changes.length >= depth)) return [];
  const behindPeers = changes.findLastIndex(({ impact, moved_by }) => moved_by !== "" || impact <= joining.impact) + 1;
  const index = Math.max(behindPeers, countReady(queue), Math.min(changes.length, 1));
  const change = { ...joining, joined_at: new Date(now).toISOString(), moved_by: "", candidate: undefined };
  return [{ $case: "change_queued", value: { branch, change, index } }];
}

export function decideMove(queue: QueueState, { run_id, job_id }: QueuedChange, by: string): EventBody[] {
  const place = queue.changes.findIndex((change) => change.run_id === run_id);
  const index = Math.min(countReady(queue), place);
  return [{ $case: "queued_change_moved", value: { branch: queue.branch, run_id, job_id, index, by } }];
}

/** @param hasPack The report came with the git objects of its tree. */
export function decideCandidate(queue: QueueState, runId: string, given: Candidate, hasPack: boolean): EventBody[] {
  const change = changeOf(queue, runId);
  const isFirst = turnsOf(queue).get(runId)?.state === "first";
  if (!change || (given.state === "landing" && !isFirst)) return [];
  const before = change.candidate;
  const candidate = { ...given, shared: hasPack || (before?.tree === given.tree && before.shared) };
  // A report may have been on its way while the change ahead left, and then it says nothing about the tip.
  const on_tip = isFirst && candidate.on_job === "";
  if (isDeepStrictEqual(candidate, before) && (!on_tip || queue.tipTree === candidate.parent_tree)) return [];
  const { run_id, job_id } = change;
  return [{ $case: "candidate_reported", value: { branch: queue.branch, run_id, job_id, candidate, on_tip } }];
}

export function decideLeave(queue: QueueState, runId: string, leaving: Leaving, now: number): EventBody[] {
  const change = changeOf(queue, runId);
  if (!change) return [];
  const left = departure(queue, change, leaving, now);
  if (leaving.reason === "landed") {
    const tip = { commit: leaving.commit ?? "", tree: change.candidate?.tree ?? "" };
    return [left, ...recovery(queue, tip, change.job_id)];
  }
  if (leaving.reason !== "check_failed") return [left];
  // More of the unchecked changes may fail, and here each of those would cost the whole queue a check's time.
  const unchecked = queue.changes
    .filter((other) => other !== change)
    .filter(({ checked, candidate }, index) => index > 0 && !checked && candidate?.state !== "passed");
  const detail = `${change.job_id} failed ahead of it.`;
  return [left, ...unchecked.map((other) => departure(queue, other, { reason: "check_first", detail }, now))];
}

export function decideRemoval(queue: QueueState, change: QueuedChange, leaving: Leaving, now: number): EventBody[] {
  if (change.candidate?.state !== "landing") return [departure(queue, change, leaving, now)];
  const message = `${change.job_id} is being pushed, so it is too late to take it out: revert its commit instead.`;
  throw new Refusal("wrong_job_state", message, { id: change.job_id });
}

/** Removes all that depends on runs which have ended. */
export function decideRunsEnded(queue: QueueState, ended: ReadonlySet<string>, now: number): EventBody[] {
  const { branch, changes, baseChecks } = queue;
  const hasEnded = ({ run_id }: Readonly<{ run_id: string }>): boolean => ended.has(run_id);
  return [
    ...changes.filter(hasEnded).map((change) => departure(queue, change, { reason: "run_ended" }, now)),
    ...baseChecks
      .filter(hasEnded)
      .map(({ run_id }): EventBody => ({ $case: "base_check_abandoned", value: { branch, run_id } })),
  ];
}

function departure(
  { branch }: QueueState,
  { run_id, job_id, title, candidate }: QueuedChange,
  { reason, detail = "", commit = "", by = "" }: Leaving,
  now: number,
): EventBody {
  const why = { reason, detail: clipEnd(detail, MAX_DETAIL_LENGTH), commit, by };
  const left_at = new Date(now).toISOString();
  return {
    $case: "change_left_queue",
    value: { departure: { branch, run_id, job_id, title, candidate, left_at, ...why } },
  };
}
