import type { TriagedNotification } from "../../../../libs/contracts/index.js";
import { decideWithdraw } from "../../model/decide-dispatch.js";
import type { Notifiers } from "../../model/decide-inbox.js";
import { decideNotification, type IncomingNotification } from "../../model/decide-notification.js";
import { decideThread, type ThreadUpdate } from "../../model/decide-thread.js";
import { isGuardOn, WITHDRAWALS } from "../../model/decide-verdict.js";
import type { TriageSession } from "../../store/triage-view.js";

export async function recordThread({ view, append }: TriageSession, update: ThreadUpdate): Promise<void> {
  const [before, settings] = [await view.rows.threads.get(view.key(update.id)), await view.settings()];
  await append(...decideThread(update, before, { repositoryId: view.repositoryId, settings }));
}

/** Triages a new notification. Its thread must have been recorded already, unless `threadId` is empty. */
export async function recordNotification(
  { view, append, now, position }: TriageSession,
  incoming: IncomingNotification & { threadId: string },
  notifiers: Notifiers,
): Promise<TriagedNotification> {
  const { threadId, notification } = incoming;
  const [{ repositoryId }, settings] = [view, await view.settings()];
  const thread = threadId ? await view.rows.threads.require(view.key(threadId)) : undefined;
  const { triaged, events } = decideNotification(incoming, thread, {
    repositoryId,
    settings,
    notifiers,
    now,
    position,
  });
  await append(...events);
  const withdrawn = WITHDRAWALS.get(notification.reason);
  if (withdrawn && thread?.waiting_id && isGuardOn("closed_thread", settings)) {
    const { dispatch } = await view.rows.dispatches.require(view.key(thread.waiting_id));
    await append(...decideWithdraw(dispatch, withdrawn, notification.timestamp));
  }
  return triaged;
}
