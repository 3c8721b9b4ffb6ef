import { withRetries } from "../../../libs/common/retry.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { isLockFailure } from "../../../libs/server/sql/errors.js";
import { clientsOf, nameIn, type Store } from "./stores.js";

/** Writes queue up behind a waiting lock request, so the wait is kept short and is retried later. */
const LOCK_WAIT_MS = 250;
const RETRY_DELAY_MS = 1_000;
const MAX_WAIT_MS = 15 * 60_000;

/**
 * Leaves every store's connection in a transaction whose snapshot is of the same moment.
 *
 * Every append updates the `streams` table. While that table is locked in all databases no event can be appended, so
 * the snapshots are consistent across services. The locks are held for only a few round trips.
 */
export async function takeSnapshots(stores: readonly Store[], onProgress: (message: string) => void): Promise<void> {
  await withRetries(() => trySnapshots(stores), {
    delaysMs: () => RETRY_DELAY_MS,
    shouldRetry: ({ error, elapsedMs }) => isLockFailure(error) && elapsedMs <= MAX_WAIT_MS,
    onRetry: ({ retries }) => retries === 2 && onProgress("Waiting for a long write, such as an import, to finish."),
  }).catch((error: unknown) => {
    if (!isLockFailure(error)) throw error;
    throw new Refusal("unavailable", "A write has been running for 15 minutes: take the backup once it has ended.");
  });
}

async function trySnapshots(stores: readonly Store[]): Promise<void> {
  const onAll = (statement: string): Promise<unknown> =>
    Promise.all(clientsOf(stores).map((client) => client.query(statement)));
  // None of these statements takes the snapshot yet. The idle timeout frees the locks if this process freezes.
  await onAll(`
    begin isolation level repeatable read read only; savepoint unlocked;
    set local lock_timeout = ${LOCK_WAIT_MS}; set local idle_in_transaction_session_timeout = '10s'`);
  try {
    for (const store of stores) await store.client.query(`lock table ${nameIn(store, "streams")} in share mode`);
  } catch (error) {
    if (isLockFailure(error)) await onAll("rollback");
    throw error;
  }
  await onAll("select 1");
  // This releases the locks, and keeps the snapshot.
  await onAll("rollback to savepoint unlocked");
}
