import { notifiersOf } from "../../model/decide-inbox.js";
import type { TriageContext } from "../context.js";

const BATCH_SIZE = 200;

/** Marks items unread when their snooze ends. All replicas do this, so each item is checked again under the lock. */
export async function endSnoozes({ store, config: { notifiers } }: TriageContext): Promise<void> {
  const due = await store.db
    .selectFrom("inbox_items")
    .select(["key", "repository_id", "item"])
    .where("wake_at", "<=", Date.now())
    .limit(BATCH_SIZE)
    .execute();
  const commands = due.map(({ key: item_id, repository_id: id, item }) =>
    store.systemCommand({ id, full_name: item.repository }, async ({ view, append, now }) => {
      const { wake_at, account } = await view.rows.inbox_items.require(item_id);
      if (wake_at === null || wake_at > now) return;
      await append({ $case: "snooze_ended", value: { item_id, notifiers: notifiersOf(account, notifiers) } });
    }),
  );
  await Promise.all(commands);
}
