import { createHash } from "node:crypto";
import type { HeadReason } from "../../../../libs/domain/triage/classify.js";
import type { FoundNotification } from "./notifications.js";
import { type Check, type PullThread, REVIEW_STATUS } from "./thread.js";

/** What is known about the head of an open pull request. */
export interface Head {
  readonly forge: string;
  readonly threadId: string;
  readonly thread: PullThread;
  /** Muster's account opened the pull request. */
  readonly own: boolean;
  readonly checks: readonly Check[];
  readonly hasConflict: boolean;
  /** Muster has reviewed an earlier head, and no worker pushed this one. */
  readonly isNewPush: boolean;
  /** When Muster began to watch the repository. */
  readonly since: number;
  readonly now: number;
}

export function failedChecks(checks: readonly Check[]): Check[] {
  return checks.filter(({ name, state }) => state === "failure" && name !== REVIEW_STATUS);
}

/**
 * Each id names the head, so a head gives each reason once, however often it is read. That of a failure also names the
 * job that failed last, because the agent may have answered an earlier one without a push.
 */
export function headNotifications(head: Head): FoundNotification[] {
  const { forge, threadId, thread, own, checks, since, now } = head;
  const { repository, number, title, url, pull, activity } = thread;
  const notify = (reason: HeadReason, actor = "", suffix = ""): FoundNotification => ({
    // Only a writer can report a check or move a branch of the repository. A fork's branch is its author's.
    isByWriter: actor === "",
    notification: {
      ...{ id: `${threadId}:${reason}-${pull.head_commit}${suffix}`, reason, forge, repository, number, is_pr: true },
      ...{ actor, title, url, labels: [...thread.labels], timestamp: new Date(now).toISOString() },
      raw: JSON.stringify({ commit: pull.head_commit }),
    },
  });
  const isOwnBranch = own && !pull.from_fork;
  const failures = isOwnBranch ? failedChecks(checks).filter(({ time }) => time >= since) : [];
  const [lastFailed] = failures.sort((a, b) => b.time - a.time || a.name.localeCompare(b.name));
  const hasConflict = isOwnBranch && head.hasConflict && (activity[0]?.time ?? 0) >= since;
  const needsReview = head.isNewPush && !checks.some(({ name }) => name === REVIEW_STATUS);
  return [
    ...(lastFailed ? [notify("check_failed", "", `-${shortHash(lastFailed.name)}`)] : []),
    ...(hasConflict ? [notify("conflict")] : []),
    ...(needsReview ? [notify("new_push", pull.from_fork ? thread.author || "ghost" : "")] : []),
  ];
}

function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}
