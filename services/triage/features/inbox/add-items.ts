import type { Cause, StreamName } from "../../../../libs/server/event-store/session.js";
import { itemAdded, type NewItem } from "../../model/decide-inbox.js";
import type { TriageSession } from "../../store/triage-view.js";
import type { TriageContext } from "../context.js";

/** Adds the items that do not exist yet, in one command. */
export function addItems(
  { store, config }: TriageContext,
  stream: StreamName,
  items: readonly NewItem[],
  cause?: Partial<Cause>,
): Promise<void> {
  const add = async ({ view: { rows }, append }: TriageSession): Promise<void> => {
    await rows.inbox_items.load(items.map(({ id }) => id));
    for (const item of items) if (!rows.inbox_items.loaded(item.id)) await append(itemAdded(item, config.notifiers));
  };
  return store.systemCommand(stream, add, cause);
}
