import { isDeepStrictEqual } from "node:util";
import { Thread } from "../../../libs/contracts/index.js";
import type { PullRequestState, ThreadRef } from "../forge-clients/forge.js";
import { digest } from "../store/ids.js";
import type { TriageSession } from "../store/triage-view.js";
import { isOn } from "../verdicts/decide.js";

/** What is known of a thread now. What is left out stays as it was. */
export type Sighting = Pick<Thread, "id" | "forge" | "repository" | "number" | "is_pr"> &
  Partial<Pick<Thread, "title" | "url" | "closed" | "own">>;

/** Empty for what is no issue or pull request. */
export function threadIdOf(forge: string, { repository, number, isPr }: ThreadRef, numbersOverlap: boolean): string {
  return number === 0 ? "" : `${forge && `${forge}:`}${repository}${isPr && numbersOverlap ? "!" : "#"}${number}`;
}

/** Records a thread that is new or has changed, and what follows from its being closed. */
export async function observeThread(
  { view, append }: TriageSession,
  sighting: Sighting,
  pull?: PullRequestState,
): Promise<void> {
  const before = await view.rows.threads.get(view.key(sighting.id));
  const conversation_id = before?.thread.conversation_id ?? `c-${digest(view.repositoryId, sighting.id)}`;
  const given = Object.entries(sighting).filter(([, value]) => value !== undefined && value !== "");
  const thread = Thread.fromPartial({ ...before?.thread, ...Object.fromEntries(given), conversation_id });
  if (isDeepStrictEqual(thread, before?.thread)) return;
  await append({ $case: "thread_observed", value: { thread } });
  if (!thread.closed || before?.thread.closed) return;

  if (thread.is_pr) {
    const { merged = false, mergeCommit: merge_commit = "", headBranch: head_branch = "" } = pull ?? {};
    await append({ $case: "pull_request_closed", value: { thread, merged, merge_commit, head_branch } });
  }
  if (before?.waiting_id && isOn("closed_thread", await view.settings())) {
    await append({
      $case: "dispatch_cancelled",
      value: { dispatch_id: before.waiting_id, reason: "The thread was closed." },
    });
  }
}
