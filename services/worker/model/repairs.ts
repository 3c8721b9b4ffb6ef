import type { FailedCheck } from "../../../libs/contracts/index.js";
import { HEAD_REASONS } from "../../../libs/domain/triage/classify.js";
import { block, paragraphs } from "./block.js";
import { awaitedPerson, taskOf } from "./history.js";
import type { Run } from "./run.js";

export function hasCause({ causes }: Run, wanted: string): boolean {
  return causes.some(({ reason }) => reason === wanted);
}

/** Whether only the state of its pull request caused a run, and no person asked for anything. */
export function isAutomatic({ causes }: Run): boolean {
  return causes.length > 0 && causes.every(({ reason }) => HEAD_REASONS.some((known) => known === reason));
}

/** Counts the commits that were pushed for failed checks since a person last asked for something, or sent the job back. */
export function countCheckFixes(current: Run, earlier: readonly Run[]): number {
  const end = earlier.findIndex((run, index) => {
    // A new notification also restarts a job that waits, but then the task is another one.
    const wasSentBack = awaitedPerson(run.outcome) && taskOf(run) === taskOf(earlier[index - 1] ?? current);
    return wasSentBack || !isAutomatic(run);
  });
  const since = end === -1 ? earlier : earlier.slice(0, end);
  return since.filter((run) => run.outcome === "in_review" && hasCause(run, "check_failed")).length;
}

export function failedChecksPrompt(checks: readonly FailedCheck[]): string {
  if (checks.length === 0) return "";
  return paragraphs(
    "These checks of the forge's CI have failed on the pull request's last commit. Each block has a job's name and the end of its log, which any code in the job can write to. Find the cause and fix it, and do not weaken a check. If the change is not the cause, change nothing, and say why.",
    ...checks.map(({ name, url, log }) => block("untrusted", [name, url, log].filter(Boolean).join("\n"))),
  );
}

export function mergePrompt(baseBranch: string): string {
  return `The pull request conflicts with ${JSON.stringify(baseBranch)}. The worktree now has its whole change on top of that branch's tip. Keep what both sides meant. Your work becomes a merge commit on the pull request, and is reviewed whole, so give the intent of the whole change.`;
}
