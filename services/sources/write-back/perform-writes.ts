import type { Selectable } from "kysely";
import type { Logger } from "pino";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Backend } from "../backend.js";
import { keyOf } from "../model/item.js";
import { GOALS } from "../model/status.js";
import { ofItems, ofSource } from "../store/conditions.js";
import type { WriteRow } from "../store/tables.js";
import { WRITE_COLUMNS } from "../store/tables.js";
import { failureOf } from "../sync/failure.js";
import type { Ledger } from "../sync/record.js";

type Write = Selectable<WriteRow>;

export interface Writing {
  /** Throws if the source cannot be used at all. */
  open(): Backend;
  /** Those that have failed are tried again too. */
  readonly retries: boolean;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Whether there is a write that has not failed, and does not wait behind one that has. */
export async function hasNewWrites(ledger: Ledger): Promise<boolean> {
  const writes = await ledger.store.db
    .selectFrom("pending_writes")
    .select(["kind", "id", "error"])
    .where(ofSource(ledger))
    .execute();
  const stuck = new Set(writes.filter(({ error }) => error).map(keyOf));
  return writes.some((write) => !stuck.has(keyOf(write)));
}

/** Writes in order. One that fails stays, and holds back the later ones for its own item alone. */
export async function performWrites(ledger: Ledger, { open, retries, logger, signal }: Writing): Promise<void> {
  const { store, stream, source } = ledger;
  const { db } = store;
  const stuck = new Set<string>();
  for (const write of await db
    .selectFrom("pending_writes")
    .select(WRITE_COLUMNS)
    .where(ofSource(ledger))
    .orderBy("number")
    .execute()) {
    if (write.error && !retries) stuck.add(keyOf(write));
    if (stuck.has(keyOf(write))) continue;
    signal.throwIfAborted();
    const pending = db.updateTable("pending_writes").where("number", "=", write.number);
    await pending.set({ attempted_at: Date.now() }).execute();
    let events: EventBody[];
    try {
      events = await perform(ledger, open(), write);
    } catch (error) {
      signal.throwIfAborted();
      const { problem, pauseMs } = failureOf(error, logger, source);
      await pending.set({ error: problem }).execute();
      if (pauseMs > 0) throw error;
      stuck.add(keyOf(write));
      continue;
    }
    await store.systemCommand(
      stream,
      async ({ trx, append }) => {
        await append(...events);
        await trx.deleteFrom("pending_writes").where("number", "=", write.number).execute();
      },
      { causationId: write.event_id, correlationId: write.correlation_id },
    );
  }
}

async function perform(ledger: Ledger, backend: Backend, write: Write): Promise<EventBody[]> {
  const { source, kind, id, action, event_id, author, text, created_at } = write;
  const held = await ledger.store.db
    .selectFrom("items")
    .select(["item", "claimed"])
    .where(ofItems(ledger, [write]))
    .executeTakeFirst();
  // A release takes back Muster's own claim, and not what a person has made of the item since.
  if (!held || (action === "release" && !held.claimed)) return [];
  const written = (status = ""): EventBody[] => [
    { $case: "source_item_written", value: { item: { source, kind, id }, action, status } },
  ];
  if (action === "comment")
    return (await backend.comment(held.item, { id: event_id, author, text, created_at })) ? written() : [];

  const { changed, status } = await backend.move(held.item, action);
  const wasEarlierAttempt = write.attempted_at > 0 && (status?.category ?? GOALS[action]) === GOALS[action];
  return changed || wasEarlierAttempt ? written(status?.name) : [];
}
