import type { WORKER_REASONS } from "../../../libs/domain/runs/merge-queue.js";
import { type Rejection, rejectionText } from "./feedback-prompt.js";
import { needsPerson, type RunResult } from "./run-result.js";

type Reason = (typeof WORKER_REASONS)[number];

const REASONS: Partial<Record<Rejection["kind"], Reason>> = {
  check: "check_failed",
  conflict: "conflict",
  findings: "review",
};

/** Tells the merge queue why a change leaves it without a push of its own. */
export function reasonToLeave(end: RunResult | Rejection): { reason: Reason; detail: string } {
  if ("kind" in end) return { reason: REASONS[end.kind] ?? "returned", detail: rejectionText(end) };
  return { reason: "returned", detail: end.summary };
}

/** The result of a run whose issue has got a blocker. The job is taken again once that has closed. */
export const BLOCKED: RunResult = {
  outcome: "released",
  summary: "The issue has a new blocker, so the finished work waits until that is closed.",
};

/** The result of a run that ends because its base fails the check. It costs no attempt. */
export function heldByBase(
  base: Readonly<{ branch: string; commit: string; issueId: string; hasQueue: boolean }>,
): RunResult {
  const { branch, commit, issueId, hasQueue } = base;
  const cause = `The check fails on ${branch} at ${commit.slice(0, 12)} without this change${issueId && ` (${issueId})`}`;
  // Only the merge queue files an issue and tells a person.
  if (!hasQueue)
    return needsPerson(`${cause}. The finished work is kept: repair the branch, and \`muster retry\` lands it.`);
  return { outcome: "rate_limited", summary: `${cause}, so the job waits.` };
}
