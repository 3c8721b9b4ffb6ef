import type { Selectable } from "kysely";
import type { Logger } from "pino";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Backend } from "../../backends/backend.js";
import { failureOf } from "../../backends/failure.js";
import { decideWritten } from "../../model/decide-write-back.js";
import { keyOf } from "../../model/item.js";
import { ofItems } from "../../store/conditions.js";
import { pendingWrites, type ScopedStore } from "../../store/scoped-store.js";
import { type Database, type SourceKey, WRITE_COLUMNS, type WriteRow } from "../../store/tables.js";

type PendingWrite = Selectable<WriteRow>;

interface WriteOptions {
  /** Throws if the source cannot be used at all. */
  open(): Backend;
  /** True if the writes that have failed are tried again too. */
  readonly retries: boolean;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Whether any write has not failed yet, and is not queued behind a failed write to the same item. */
export async function hasNewWrites(db: Database, key: SourceKey): Promise<boolean> {
  const writes = await pendingWrites(db, key).select(["kind", "id", "error"]).execute();
  const stuck = new Set(writes.filter(({ error }) => error).map(keyOf));
  return writes.some((write) => !stuck.has(keyOf(write)));
}

/** Makes the pending writes in order. A failed write stays queued, and blocks later writes to the same item only. */
export async function performWrites(
  scope: ScopedStore,
  { open, retries, logger, signal }: WriteOptions,
): Promise<void> {
  const { store, stream, source } = scope;
  const { db } = store;
  const stuck = new Set<string>();
  for (const write of await pendingWrites(db, scope).select(WRITE_COLUMNS).execute()) {
    if (write.error && !retries) stuck.add(keyOf(write));
    if (stuck.has(keyOf(write))) continue;
    signal.throwIfAborted();
    await scope.assertLocked();
    const pending = db.updateTable("pending_writes").where("number", "=", write.number);
    await pending.set({ attempted_at: Date.now() }).execute();
    let events: EventBody[];
    try {
      events = await perform(scope, open(), write);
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
        await scope.assertLocked();
        await append(...events);
        await trx.deleteFrom("pending_writes").where("number", "=", write.number).execute();
      },
      { causationId: write.event_id, correlationId: write.correlation_id },
    );
  }
}

async function perform(scope: ScopedStore, backend: Backend, write: PendingWrite): Promise<EventBody[]> {
  const { action, event_id: id, author, text, created_at } = write;
  const stored = await scope.store.db
    .selectFrom("items")
    .select(["item", "claimed"])
    .where(ofItems(scope, [write]))
    .executeTakeFirst();
  // A release undoes only Muster's own claim, and never a status that a person has set since.
  if (!stored || (action === "release" && !stored.claimed)) return [];
  const result =
    action === "comment"
      ? { changed: await backend.comment(stored.item, { id, author, text, created_at }) }
      : await backend.move(stored.item, action);
  return decideWritten(write, result, write.attempted_at > 0);
}
