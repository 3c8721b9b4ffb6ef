import { sql } from "kysely";
import { RepositoryAccess, type SourcedIssueServiceDefinition } from "../../../libs/contracts/internal.js";
import type { BusClient } from "../../../libs/server/bus/bus.js";
import { systemContext } from "../../../libs/server/bus/call.js";
import { issueIdOf, keyOf } from "../model/item.js";
import { ofItems, ofSource } from "../store/conditions.js";
import type { Ledger } from "./record.js";
import { type Placing, toIssue } from "./to-issue.js";

export type Tracker = BusClient<typeof SourcedIssueServiceDefinition>;

/** A batch holds the repository's stream, so it is small enough that no heartbeat waits long. */
const ITEMS_PER_BATCH = 250;
const BYTES_PER_BATCH = 4 * 1024 * 1024;

/**
 * Tells the tracker how each changed item now stands. A crash repeats a batch, which then changes nothing.
 * Projects go first, so that no task of a blocked project is ready for a moment.
 */
export async function deliver(ledger: Ledger, tracker: Tracker, placing: Placing, signal: AbortSignal): Promise<void> {
  const { store, stream, source } = ledger;
  const { db } = store;
  const context = { ...systemContext(), repository: RepositoryAccess.fromPartial(stream) };
  for (;;) {
    const waiting = await db
      .selectFrom("undelivered")
      .select(["kind", "id"])
      .where(ofSource(ledger))
      .where("fault", "=", "")
      .orderBy(sql`source, kind, id`)
      .limit(ITEMS_PER_BATCH)
      .execute();
    if (waiting.length === 0) return;
    const sizes = await db
      .selectFrom("items")
      .select(["kind", "id", sql<number>`octet_length(needle)`.as("size")])
      .where(ofItems(ledger, waiting))
      .execute();
    const sizeOf = new Map(sizes.map((row) => [keyOf(row), row.size]));
    let bytes = 0;
    const batch = waiting.filter((ref) => {
      const fits = bytes < BYTES_PER_BATCH;
      bytes += sizeOf.get(keyOf(ref)) ?? 0;
      return fits;
    });

    const rows = await db
      .selectFrom("items")
      .select(["item", "status_revision"])
      .where(ofItems(ledger, batch))
      .orderBy(sql`kind, id`)
      .execute();
    const { faults } = await tracker.syncIssues(
      {
        issues: rows.map(({ item, status_revision }) => toIssue(item, status_revision, placing)),
        deleted_ids: batch.filter((ref) => !sizeOf.has(keyOf(ref))).map((ref) => issueIdOf({ ...ref, source })),
      },
      { context, signal },
    );
    for (const { item } of rows.filter(({ item }) => faults[item.issue_id])) {
      const fault = `${item.issue_id} cannot be synced, because ${faults[item.issue_id]}.`;
      await db
        .updateTable("undelivered")
        .set({ fault })
        .where(ofItems(ledger, [item]))
        .execute();
    }
    await db.deleteFrom("undelivered").where(ofItems(ledger, batch)).where("fault", "=", "").execute();
  }
}

/** Has the items with an edge into another source handed over again, since that may now be in another repository. */
export async function redeliverCrossings(ledger: Ledger): Promise<void> {
  await sql`
    insert into undelivered (repository_id, source, kind, id)
    select distinct repository_id, source, kind, id from edges where ${ofSource(ledger)} and to_source <> source
    on conflict do nothing`.execute(ledger.store.db);
}
