import { FleetServiceDefinition, Role, type Thread } from "../../../../libs/contracts/index.js";
import { CallContext } from "../../../../libs/contracts/internal.js";
import { ignoring } from "../../../../libs/contracts/refusal.js";
import { systemContext } from "../../../../libs/server/bus/call.js";
import type { StreamName } from "../../../../libs/server/event-store/session.js";
import { unless } from "../../../../libs/server/forge-api/forge-error.js";
import type { ForgeConnection } from "../../forge-clients/connection.js";
import { headNotifications } from "../../model/forge/head-notifications.js";
import type { FoundNotification } from "../../model/forge/notifications.js";
import { type CommitStatus, type PullThread, REVIEW_STATUS } from "../../model/forge/thread.js";
import { shortHash } from "../../model/ids.js";
import type { TriageContext } from "../context.js";

/** A pull request that has just been read. */
export interface PullRead {
  readonly connection: ForgeConnection;
  readonly stream: StreamName;
  readonly threadId: string;
  readonly thread: PullThread;
  /** What was stored about it before. */
  readonly known: Thread | undefined;
  readonly own: boolean;
}

/** Finds a failed check, a conflict, or a push that needs a review. */
export async function readHead(context: TriageContext, read: PullRead, since: number): Promise<FoundNotification[]> {
  const { connection, threadId, thread, known, own } = read;
  const now = Date.now();
  const hasConflict = own && connection.conflicts.confirm(threadId, thread, now);
  const hasMoved = Boolean(known?.reviewed_commit) && known?.reviewed_commit !== thread.pull.head_commit;
  if (thread.closed || !thread.pull.head_commit || !(own || hasMoved)) return [];
  // A token that may not read checks can still follow the conversation.
  const checks = (await connection.forge.checks.read(thread).catch(unless("forbidden", "missing"))) ?? [];
  const isNewPush = hasMoved && !(await isWorkersCommit(context, read));
  return headNotifications({
    forge: connection.name,
    threadId,
    thread,
    own,
    checks,
    hasConflict,
    isNewPush,
    since,
    now,
  });
}

/** A worker records its commit before it pushes, and sets the status itself afterwards. */
async function isWorkersCommit(
  { bus, peers }: TriageContext,
  { stream, threadId, thread }: PullRead,
): Promise<boolean> {
  if (!peers.includes("tracker-projection")) return false;
  const context = CallContext.fromPartial({ ...systemContext(), repository: { ...stream, role: Role.ROLE_READ } });
  const fleet = bus.client("tracker-projection", FleetServiceDefinition);
  const found = await fleet.listRuns({ job_id: threadId }, { context }).catch(ignoring("issue_not_found"));
  return found?.runs.some(({ commit }) => commit === thread.pull.head_commit) ?? false;
}

/** Repeats the head's `muster/review` in GitHub's merge queue, or in a GitLab pipeline that began after the review. */
export async function repeatReviewStatus({ store }: TriageContext, read: PullRead): Promise<void> {
  const { stream, threadId, thread, known } = read;
  const { checks, writes } = read.connection.forge;
  if (thread.closed || !(known?.reviewed_commit || read.own)) return;
  const targets = await checks.findStatusTargets(thread);
  const found = targets.length > 0 ? await statusOfHead(read) : undefined;
  if (!found) return;
  const status = { name: REVIEW_STATUS, state: found.state, description: found.description };
  for (const commit of targets) {
    if (await writes.hasStatus(thread, commit, status)) continue;
    const text = `${commit} ${status.state}: ${status.description}`;
    const marker = shortHash(stream.id, threadId, "status", text);
    const value = { marker, kind: "status", target: threadId, text, run_id: "", job_id: "" };
    await store.systemCommand(stream, ({ append }) => append({ $case: "forge_write_requested", value }));
    await writes.setStatus(thread, commit, status);
    const done = { marker, url: thread.url, thread_id: threadId };
    await store.systemCommand(stream, ({ append }) => append({ $case: "forge_write_done", value: done }));
  }
}

async function statusOfHead({ connection, thread, known }: PullRead): Promise<Omit<CommitStatus, "name"> | undefined> {
  if (known?.reviewed_commit === thread.pull.head_commit)
    return { state: known.review_state as CommitStatus["state"], description: known.review_description ?? "" };
  return (await connection.forge.checks.read(thread)).find(({ name }) => name === REVIEW_STATUS);
}
