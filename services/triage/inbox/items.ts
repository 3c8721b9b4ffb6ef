import type { EventBody } from "../../../libs/contracts/event-body.js";
import { InboxItem } from "../../../libs/contracts/index.js";
import type { NotifierConfig } from "../../../libs/server/config/notifiers.js";
import { digest } from "../store/ids.js";
import type { TriageSession } from "../store/triage-view.js";

export type Notifiers = Readonly<Record<string, NotifierConfig>>;

/** What an item says. */
export type Content = Pick<InboxItem, "kind" | "title" | "summary"> &
  Partial<Pick<InboxItem, "url" | "issue_id" | "notification_id" | "job_id" | "run_id" | "log">>;

/** @param happening Names what happened, so that an account gets one item for it however often that is handled. */
export function itemIdOf(repositoryId: string, account: string, happening: string): string {
  return `i-${digest(repositoryId, account, happening)}`;
}

export function notifiersOf(account: string, notifiers: Notifiers): string[] {
  return Object.keys(notifiers).filter((name) => notifiers[name]?.account.toLowerCase() === account.toLowerCase());
}

export function newItem(item: Content & Pick<InboxItem, "id" | "account">, notifiers: Notifiers): EventBody {
  return {
    $case: "inbox_item_added",
    value: { item: InboxItem.fromPartial(item), notifiers: notifiersOf(item.account, notifiers) },
  };
}

export interface Letter {
  readonly account: string;
  readonly happening: string;
  readonly content: Content;
}

/** Adds an item for each letter that has none yet. */
export async function deliver(
  { view, append }: TriageSession,
  letters: readonly Letter[],
  notifiers: Notifiers,
): Promise<void> {
  const items = letters.map(({ account, happening, content }) => ({
    ...content,
    id: itemIdOf(view.repositoryId, account, happening),
    account,
  }));
  await view.rows.inbox_items.load(items.map(({ id }) => id));
  for (const item of items) if (!(await view.rows.inbox_items.get(item.id))) await append(newItem(item, notifiers));
}
