import { invalid, oneOf } from "../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../libs/contracts/duration.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { InboxItem, InboxItemMarked } from "../../../libs/contracts/index.js";
import { AGENT_ROLES, classify } from "../../../libs/domain/triage/classify.js";
import type { InboxKind, InboxNeed, InboxState } from "../../../libs/domain/triage/states.js";
import type { NotifierConfig } from "../../../libs/server/config/notifiers.js";
import { decideQueue, dispatchIdFor } from "./decide-dispatch.js";
import type { ThreadState } from "./evolve.js";
import { shortHash } from "./ids.js";

export type Notifiers = Readonly<Record<string, NotifierConfig>>;

export type StoredItem = InboxItem & { readonly state: InboxState };

export type ItemContent = { readonly kind: InboxKind; readonly needs?: InboxNeed } & Pick<
  InboxItem,
  "title" | "summary"
> &
  Partial<Pick<InboxItem, "url" | "issue_id" | "notification_id" | "job_id" | "run_id" | "log">> &
  Pick<InboxItem, "subject" | "place" | "cause_position">;

export type NewItem = ItemContent & Pick<InboxItem, "id" | "account">;

const DEFAULT_SNOOZE_MS = 24 * 3_600_000;

/** @param cause Identifies what happened, so that an account gets one item however often that is handled. */
export function itemIdOf(repositoryId: string, account: string, cause: string): string {
  return `i-${shortHash(repositoryId, account, cause)}`;
}

export function notifiersOf(account: string, notifiers: Notifiers): string[] {
  return Object.keys(notifiers).filter((name) => notifiers[name]?.account.toLowerCase() === account.toLowerCase());
}

export function itemAdded(item: NewItem, notifiers: Notifiers): EventBody {
  const value = { item: InboxItem.fromPartial(item), notifiers: notifiersOf(item.account, notifiers) };
  return { $case: "inbox_item_added", value };
}

export function decideMark(item: StoredItem, request: { state: string; duration: string }, now: number): EventBody[] {
  const state = oneOf("state", request.state, ["read", "unread", "snoozed"]);
  const ms = durationArgument("duration", request.duration);
  if (ms !== undefined && state !== "snoozed") throw invalid("duration", "is for snoozing: leave it out");
  if (item.state === "resolved") {
    if (state === "read") return [];
    throw invalid("id", "is an item whose cause has ended, so it needs nobody any more");
  }
  const snoozed_until = state === "snoozed" ? new Date(now + (ms ?? DEFAULT_SNOOZE_MS)).toISOString() : "";
  return item.state === state && !snoozed_until ? [] : [itemMarked(item, state, { snoozed_until })];
}

export function decideResolve(item: StoredItem): EventBody[] {
  return ["unread", "read", "snoozed"].includes(item.state) ? [itemMarked(item, "resolved", {})] : [];
}

/** Returns the sort key of an item, given the one for its time. Work that waits for a person sorts above notices. */
export function itemRank({ needs, state }: StoredItem, rank: string): string {
  const byTime = rank.replace(/^[a-z] /, "");
  if (!needs || state === "resolved") return byTime;
  return `${needs === "answer" || needs === "approval" ? "z" : "y"} ${byTime}`;
}

export function decideCapture(item: StoredItem, issue_id: string | undefined): EventBody[] {
  return item.state === "captured" ? [] : [itemMarked(item, "captured", { issue_id })];
}

/** Queues a dispatch for the thread of the item's notification. `reason` is that notification's reason. */
export function decideHand(
  item: StoredItem,
  thread: ThreadState | undefined,
  { reason, now, position, ...request }: { role: string; reason: string; now: number; position: number },
): EventBody[] {
  if (!thread)
    throw invalid("id", "is an item about no thread on a forge: capture it, so that an agent can claim the issue");
  const role = oneOf("role", request.role || classify(reason).role || "implementer", AGENT_ROLES);
  if (item.state === "handed") return [];
  const [dispatch_id, timestamp] = [dispatchIdFor(thread, position), new Date(now).toISOString()];
  const cause = { reason: "handed", role, notification_id: item.notification_id, timestamp, count: 1 };
  return [decideQueue(thread, dispatch_id, cause), itemMarked(item, "handed", { dispatch_id })];
}

function itemMarked({ id: item_id }: InboxItem, state: InboxState, more: Partial<InboxItemMarked>): EventBody {
  return { $case: "inbox_item_marked", value: InboxItemMarked.fromPartial({ ...more, item_id, state }) };
}
