/** What the command line says about a merge queue. */
import type { Candidate, Departure } from "../../contracts/index.js";
import { type DepartureReason, HELD_STEP } from "../../domain/runs/merge-queue.js";

const REASONS: Readonly<Record<DepartureReason, string>> = {
  landed: "landed",
  check_failed: "failed the check",
  conflict: "conflict",
  review: "failed a new review",
  returned: "back with its agent",
  removed: "taken out",
  blocked: "its issue has a new blocker",
  check_first: "to be checked alone first",
  run_ended: "its run ended",
};

const STEPS: ReadonlyMap<string, string> = new Map([
  ["queue", "in the queue"],
  [HELD_STEP, "held: its branch fails"],
]);

export function shortId(commitOrTree: string): string {
  return commitOrTree.slice(0, 12);
}

/** Says what a change was put on top of: another change, or a commit of the branch. */
export function checkedOn({ on_job, base_commit }: Pick<Candidate, "on_job" | "base_commit">, branch: string): string {
  return on_job ? `on top of ${on_job}` : `on ${branch} at ${shortId(base_commit)}`;
}

/** Says in a few words why a change left. A reason that only a newer server knows is shown as it is. */
export function whyItLeft({ reason, commit, by }: Pick<Departure, "reason" | "commit" | "by">): string {
  const words = Object.hasOwn(REASONS, reason) ? REASONS[reason as DepartureReason] : reason;
  return `${words}${commit && ` as ${shortId(commit)}`}${by && ` by ${by}`}`;
}

/** Says what a running run is doing. Most steps need no more words than their name. */
export function describeStep({ step, place }: Readonly<{ step: string; place?: string | null | undefined }>): string {
  return place === "wanted" ? "waits for a place" : (STEPS.get(step) ?? step);
}

/** Counts the runs whose changes wait to land. `max_running` does not apply to them. */
export function countWaitingToLand(running: readonly Readonly<{ place?: string | null | undefined }>[]): number {
  return running.filter(({ place }) => place === "given_up").length;
}
