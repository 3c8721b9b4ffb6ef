import { sql } from "kysely";
import { decideResolve } from "../../model/decide-inbox.js";
import type { Ending } from "../../model/item-endings.js";
import { causedBy } from "../caused-by.js";
import type { TriageContext } from "../context.js";

/** Marks the items whose cause has ended as resolved, in every account's inbox. */
export async function resolveItems({ store }: TriageContext, id: string, endings: readonly Ending[]): Promise<void> {
  if (endings.length === 0) return;
  const open = await store.db
    .selectFrom("inbox_items")
    .select(sql<Parameters<Ending["ends"]>[0]>`item - 'log' - 'summary'`.as("item"))
    .where("repository_id", "=", id)
    // This is the condition of the index `open_alerts`. An alert of release 0.1.0 has no `needs`.
    .where(sql<boolean>`state in ('unread', 'read', 'snoozed')`)
    .where(sql<boolean>`(item->>'kind' in ('job', 'review', 'runner') or item->>'needs' is not null)`)
    .execute();
  const commands = open.map(async ({ item }) => {
    const { event } = endings.find(({ ends }) => ends(item)) ?? {};
    if (!event) return;
    await store.systemCommand(
      { id, full_name: event.repository },
      async ({ view, append }) => append(...decideResolve((await view.rows.inbox_items.require(item.id)).item)),
      causedBy(event),
    );
  });
  await Promise.all(commands);
}
