import type { Event, InboxItem } from "../../../libs/contracts/index.js";
import type { InboxState } from "../../../libs/domain/triage/states.js";
import { itemRank, type StoredItem } from "../model/decide-inbox.js";
import { WITHDRAWALS } from "../model/decide-verdict.js";
import { evolveDispatch, evolveThread, newDispatch, newThread, type TriageEvent } from "../model/evolve.js";
import { rankOf, shortHash } from "../model/ids.js";
import type { DispatchRow } from "./tables.js";
import type { TriageState } from "./triage-state.js";

type PositionedEvent = TriageEvent & Pick<Event, "position" | "repository">;

/** Applies one event to the rows that it changes. */
export async function foldEvent(view: TriageState, event: PositionedEvent): Promise<void> {
  const { body, position, time, repository } = event;
  const { notifications, threads, thread_texts, triage_settings, dispatches, inbox_items, pushes } = view.rows;
  const rank = rankOf(time, position, view.repositoryId);
  const putItem = (item: StoredItem, byTime: string): void => {
    const rank = itemRank(item, byTime);
    const { id: key, account, state, snoozed_until } = item;
    const wake_at = snoozed_until ? Date.parse(snoozed_until) : null;
    inbox_items.put({ key, repository_id: view.repositoryId, account, state, rank, wake_at, item });
  };
  /** Puts an item at the top of its inbox as unread, and queues a push for each notifier. */
  const putUnread = (item: InboxItem, push_id: string, notifiers: readonly string[]): void => {
    putItem({ ...item, state: "unread", snoozed_until: "" }, rank);
    const push = { push_id, item_id: item.id, tries: 0, due_at: Date.parse(time), problem: "" };
    for (const notifier of notifiers) pushes.put({ ...view.row(`${push_id}/${notifier}`), ...push, notifier });
  };
  const putDispatch = async (row: Omit<DispatchRow, "state">): Promise<void> => {
    const dispatch = evolveDispatch(row.dispatch, event);
    dispatches.put({ ...row, state: dispatch.state, dispatch });
    const thread = await threads.require(row.thread_key);
    threads.put({ ...thread, ...evolveThread(thread, dispatch, event) });
  };

  switch (body.$case) {
    case "notification_triaged": {
      const { triaged } = body.value;
      if (!triaged?.notification || !triaged.decision) return;
      const { notification, decision, thread_id } = triaged;
      notifications.put({
        ...view.row(notification.id),
        position,
        verdict: decision.verdict,
        triaged: { ...triaged, notification: { ...notification, raw: "" } },
        raw: notification.raw,
      });
      if (thread_id === "") return;
      const row = await threads.require(view.key(thread_id));
      const withdrawn = WITHDRAWALS.get(notification.reason);
      if (decision.decided_by === "guard:budget" && decision.verdict === "surface") {
        threads.put({ ...row, over_budget_at: Date.parse(time) });
      } else if (withdrawn && notification.timestamp > (row.withdrawn_at[withdrawn] ?? "")) {
        threads.put({ ...row, withdrawn_at: { ...row.withdrawn_at, [withdrawn]: notification.timestamp } });
      }
      return;
    }
    case "thread_observed": {
      const { thread } = body.value;
      if (!thread) return;
      const row = view.row(thread.id);
      return threads.put({ ...row, ...((await threads.get(row.key)) ?? newThread(row.key, thread)), thread });
    }
    case "thread_text_recorded": {
      const { thread_id, text } = body.value;
      if (!text) return;
      const row = view.row(`${thread_id}/${text.id}`);
      // An edited text keeps the position of its first version.
      const place = (await thread_texts.get(row.key))?.position ?? position;
      thread_texts.put({
        ...row,
        thread_key: view.key(thread_id),
        position: place,
        digest: shortHash(text.text),
        text,
      });
      return;
    }
    case "triage_settings_changed":
      return body.value.settings && triage_settings.put({ ...view.row(""), settings: body.value.settings });
    case "dispatch_queued": {
      const { dispatch_id: id, thread_id } = body.value;
      const dispatch = newDispatch(id, repository, time);
      return putDispatch({ ...view.row(id), thread_key: view.key(thread_id), rank, dispatch });
    }
    case "dispatch_joined":
    case "dispatch_cause_withdrawn":
    case "dispatch_started":
    case "dispatch_returned":
    case "dispatch_finished":
    case "dispatch_cancelled":
      return putDispatch(await dispatches.require(view.key(body.value.dispatch_id)));
    case "inbox_item_added": {
      const { item, notifiers } = body.value;
      return item && putUnread({ ...item, created_at: time, repository }, item.id, notifiers);
    }
    case "snooze_ended": {
      const { item } = await inbox_items.require(body.value.item_id);
      return putUnread(item, `${item.id}-${position}`, body.value.notifiers);
    }
    case "inbox_item_marked": {
      const { item_id, state, snoozed_until, issue_id, dispatch_id } = body.value;
      const { item, rank } = await inbox_items.require(item_id);
      const links = { issue_id: issue_id || item.issue_id, dispatch_id: dispatch_id || item.dispatch_id };
      return putItem({ ...item, ...links, state: state as InboxState, snoozed_until }, rank);
    }
    case "push_ended":
      return pushes.remove(view.key(`${body.value.push_id}/${body.value.notifier}`));
  }
}
