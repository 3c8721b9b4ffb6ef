import { isDeepStrictEqual } from "node:util";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { type PullRequest, Thread, type TriageSettings } from "../../../libs/contracts/index.js";
import { isGuardOn } from "./decide-verdict.js";
import type { ThreadState } from "./evolve.js";
import { shortHash } from "./ids.js";

/** What is known about a thread now. A field that is absent or empty keeps its stored value. */
export type ThreadUpdate = Pick<Thread, "id" | "forge" | "repository" | "number" | "is_pr"> &
  Partial<
    Pick<Thread, "title" | "url" | "closed" | "own" | "reviewed_commit" | "review_state" | "review_description">
  > & { readonly pull?: PullRequest | undefined };

/** Records a new or changed thread. Closing a thread cancels its waiting dispatch. */
export function decideThread(
  { pull, ...update }: ThreadUpdate,
  before: ThreadState | undefined,
  { repositoryId, settings }: { repositoryId: string; settings: TriageSettings },
): EventBody[] {
  const conversation_id = before?.thread.conversation_id ?? `c-${shortHash(repositoryId, update.id)}`;
  const given = Object.entries(update).filter(
    ([name, value]) => value !== undefined && (value !== "" || name === "review_description"),
  );
  const thread = Thread.fromPartial({ ...before?.thread, ...Object.fromEntries(given), conversation_id });
  if (before && isDeepStrictEqual(thread, Thread.fromPartial(before.thread))) return [];
  const events: EventBody[] = [{ $case: "thread_observed", value: { thread } }];
  if (!thread.closed || before?.thread.closed) return events;

  const { merged = false, merge_commit = "", head_branch = "" } = pull ?? {};
  if (thread.is_pr) events.push({ $case: "pull_request_closed", value: { thread, merged, merge_commit, head_branch } });
  const dispatch_id = isGuardOn("closed_thread", settings) && before?.waiting_id;
  if (dispatch_id)
    events.push({ $case: "dispatch_cancelled", value: { dispatch_id, reason: "The thread was closed." } });
  return events;
}
