/** The board's words for a merge queue. It imports only types from the server, so the command line has its own. */
import type { Candidate, Departure } from "../../../../../libs/contracts/index.js";
import type { DepartureReason } from "../../../../../libs/domain/runs/merge-queue.js";

const REASONS = new Map<string, string>([
  ["check_failed", "failed the check"],
  ["review", "failed a new review"],
  ["returned", "back with its agent"],
  ["removed", "taken out"],
  ["blocked", "its issue has a new blocker"],
  ["check_first", "to be checked alone first"],
  ["run_ended", "its run ended"],
] satisfies [DepartureReason, string][]);

export function shortId(commitOrTree: string): string {
  return commitOrTree.slice(0, 12);
}

export function checkedOn({ on_job, base_commit }: Pick<Candidate, "on_job" | "base_commit">, branch: string): string {
  return on_job ? `on top of ${on_job}` : `on ${branch} at ${shortId(base_commit)}`;
}

export function whyItLeft({ reason, commit, by }: Pick<Departure, "reason" | "commit" | "by">): string {
  return `${REASONS.get(reason) ?? reason}${commit && ` as ${shortId(commit)}`}${by && ` by ${by}`}`;
}

export function describeStep({ step, place }: Readonly<{ step: string; place?: string | null | undefined }>): string {
  if (place === "wanted") return "waits for a place";
  return step === "queue" ? "in the queue" : step === "held" ? "held: its branch fails" : step;
}
