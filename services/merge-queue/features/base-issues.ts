import { createHash } from "node:crypto";
import type { JudgeBaseRequest, RedBase } from "../../../libs/contracts/index.js";
import { ignoring } from "../../../libs/contracts/refusal.js";
import { hasCategory } from "../../../libs/domain/issues/vocabulary.js";
import type { Call } from "../../../libs/server/bus/call.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { baseIssue } from "../model/base-issue.js";
import type { QueueState } from "../model/queue.js";
import { asMuster, type QueueContext } from "./context.js";

interface Failure extends Pick<JudgeBaseRequest, "branch" | "labels" | "issue_type" | "assignee"> {
  readonly red: RedBase;
  readonly log: string;
}

/**
 * Files the one issue of a failure. Its request id names the failure, so workers that ask at once get the same issue.
 * If they give other fields, only the first succeeds, and the others learn the id when they ask again.
 */
export async function fileIssue(
  { store, tracker }: QueueContext,
  call: Call,
  { branch, red, log, labels, issue_type, assignee }: Failure,
): Promise<string> {
  const fields = {
    ...baseIssue(branch, red.commit, log),
    ...(issue_type && { issue_type }),
    ...(assignee && { assignee }),
  };
  const request = { request_id: failureId(branch, red), fields, labels };
  const created = await tracker.createIssue(request, asMuster(call.repository)).catch(ignoring("request_id_reused"));
  const issue = created?.issue;
  if (!issue) return "";
  await store.systemCommand(call.repository, async ({ view, append }) => {
    const value = { branch, commit: red.commit, issue_id: issue.id, log };
    if ((await view.queue(branch)).red?.issue_id !== issue.id) await append({ $case: "base_issue_filed", value });
  });
  return issue.id;
}

/** Whether an issue that was filed has been closed or deleted. */
export async function isClosed({ tracker }: QueueContext, call: Call, id: string): Promise<boolean> {
  if (!id) return false;
  const found = await tracker.getIssue({ id }, asMuster(call.repository)).catch(ignoring("issue_not_found"));
  return !found?.issue || hasCategory(found.issue, "closed");
}

function failureId(branch: string, { since }: RedBase): string {
  return `red-base-${createHash("sha256").update(`${branch} ${since}`).digest("hex")}`;
}

/** Closes the issues of failures that are over. That also ends a run which is still at work on one. */
export async function closeIssues(
  { store, tracker }: QueueContext,
  stream: StreamName,
  queue: QueueState,
): Promise<void> {
  const { branch } = queue;
  for (const issue_id of queue.issuesToClose) {
    const request = { id: issue_id, reason: `The check passes on ${branch} again.`, force: true };
    await tracker.closeIssue(request, asMuster(stream)).catch(ignoring("issue_not_found"));
    await store.systemCommand(stream, async ({ view, append }) => {
      if ((await view.queue(branch)).issuesToClose.includes(issue_id))
        await append({ $case: "base_issue_closed", value: { branch, issue_id } });
    });
  }
}
