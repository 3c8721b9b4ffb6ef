import type { EventBody } from "../../../libs/contracts/event-body.js";
import type {
  Notification,
  TriageDecision,
  TriagedNotification,
  TriageFacts,
  TriageSettings,
} from "../../../libs/contracts/index.js";
import { decideQueue, dispatchIdFor } from "./decide-dispatch.js";
import { itemAdded, itemIdOf, type Notifiers } from "./decide-inbox.js";
import { BUDGET_WINDOW_MS, decideVerdict } from "./decide-verdict.js";
import type { ThreadState } from "./evolve.js";

/** A new notification, with the facts that were fetched from its forge before the stream was locked. */
export interface IncomingNotification extends Pick<TriageFacts, "own" | "writer" | "backlog" | "assigner"> {
  readonly notification: Notification;
  /** The account whose inbox gets the notification if the verdict is `surface`. */
  readonly surfaceTo: string;
}

interface DecisionContext {
  readonly repositoryId: string;
  readonly settings: TriageSettings;
  readonly notifiers: Notifiers;
  readonly now: number;
  readonly position: number;
}

/** Gives a notification its verdict, and queues a dispatch or adds an inbox item if the verdict calls for one. */
export function decideNotification(
  incoming: IncomingNotification,
  thread: ThreadState | undefined,
  { repositoryId, settings, notifiers, now, position }: DecisionContext,
): { triaged: TriagedNotification; events: EventBody[] } {
  const { notification, surfaceTo: account } = incoming;
  const { id: notification_id, reason, timestamp, title, url } = notification;
  const facts = factsOf(incoming, thread, now);
  const decision = decideVerdict(notification, facts, settings);
  const dispatch_id = thread && decision.verdict === "agent" ? dispatchIdFor(thread, position) : "";
  const item_id =
    decision.verdict === "surface" ? itemIdOf(repositoryId, account, `notification ${notification_id}`) : "";
  const triaged = { notification, decision, facts, dispatch_id, item_id, thread_id: thread?.thread.id ?? "" };
  const events: EventBody[] = [{ $case: "notification_triaged", value: { triaged } }];

  const cause = { reason, role: decision.role, notification_id, timestamp, count: 1 };
  if (thread && dispatch_id) events.push(decideQueue(thread, dispatch_id, cause));
  const content = { title, summary: summarize(notification, decision), url, notification_id };
  if (item_id) events.push(itemAdded({ ...content, id: item_id, account, kind: "notification" }, notifiers));
  return { triaged, events };
}

/** Returns an inbox item's summary. If a rule or a guard changed the default verdict, the summary ends with why. */
function summarize({ reason, actor, repository, number }: Notification, { steps }: TriageDecision): string {
  const place = `${repository}${number > 0 ? `#${number}` : ""}`;
  return [`${reason}${actor && ` by ${actor}`} in ${place}.`, ...steps.slice(1).slice(-1)].join(" ");
}

function factsOf(
  { notification, own, writer, backlog, assigner }: IncomingNotification,
  row: ThreadState | undefined,
  now: number,
): TriageFacts {
  const isRecent = (time: number): boolean => time > now - BUDGET_WINDOW_MS;
  const withdrawnAt = new Map(Object.entries(row?.withdrawn_at ?? {})).get(notification.reason);
  return {
    own,
    writer,
    backlog,
    assigner,
    closed: row?.thread.closed ?? false,
    withdrawn: notification.timestamp < (withdrawnAt ?? ""),
    recent_dispatches: !row || row.waiting_id ? 0 : row.queued_at.filter(isRecent).length,
    budget_reported: isRecent(row?.over_budget_at ?? 0),
  };
}
