import { sql } from "kysely";
import { RepositoryAccess, type SourcedIssueServiceDefinition } from "../../../../libs/contracts/internal.js";
import type { BusClient } from "../../../../libs/server/bus/bus.js";
import { systemContext } from "../../../../libs/server/bus/call.js";
import { issueIdOf, keyOf } from "../../model/item.js";
import { type EdgeRouting, toIssue } from "../../model/to-issue.js";
import { ofItems, ofSource } from "../../store/conditions.js";
import type { ScopedStore } from "../../store/scoped-store.js";

export type Tracker = BusClient<typeof SourcedIssueServiceDefinition>;

/** A batch locks the repository's stream in the tracker, so it is kept small enough not to delay heartbeats. */
const ITEMS_PER_BATCH = 250;
const BYTES_PER_BATCH = 4 * 1024 * 1024;

/**
 * Sends each changed item's current state to the tracker. After a crash a batch is sent again, which changes nothing.
 * Projects go first, so that no task of a blocked project is briefly ready.
 */
export async function deliver(
  scope: ScopedStore,
  tracker: Tracker,
  routing: EdgeRouting,
  signal: AbortSignal,
): Promise<void> {
  const { store, stream, source } = scope;
  const { db } = store;
  const context = { ...systemContext(), repository: RepositoryAccess.fromPartial(stream) };
  for (;;) {
    const waiting = await db
      .selectFrom("undelivered")
      .select(["kind", "id"])
      .where(ofSource(scope))
      .where("fault", "=", "")
      .orderBy(sql`source, kind, id`)
      .limit(ITEMS_PER_BATCH)
      .execute();
    if (waiting.length === 0) return;
    const sizes = await db
      .selectFrom("items")
      .select(["kind", "id", sql<number>`octet_length(needle)`.as("size")])
      .where(ofItems(scope, waiting))
      .execute();
    const sizeOf = new Map(sizes.map((row) => [keyOf(row), row.size]));
    let bytes = 0;
    const batch = waiting.filter((ref) => {
      const fits = bytes < BYTES_PER_BATCH;
      bytes += sizeOf.get(keyOf(ref)) ?? 0;
      return fits;
    });

    // The number is taken in the items' snapshot, so a batch with a higher number never holds an older state.
    const { rows, order } = await db
      .transaction()
      .setIsolationLevel("repeatable read")
      .execute(async (trx) => {
        const numbered = sql<{
          epoch: string;
          number: number;
        }>`select epoch, nextval('batch_numbers') as number from store`;
        const [order] = (await numbered.execute(trx)).rows;
        const items = trx.selectFrom("items").select(["item", "status_revision"]).where(ofItems(scope, batch));
        return { order, rows: await items.orderBy(sql`kind, id`).execute() };
      });
    const present = new Set(rows.map(({ item }) => keyOf(item)));
    const { faults, outdated } = await tracker.syncIssues(
      {
        issues: rows.map(({ item, status_revision }) => toIssue(item, status_revision, routing)),
        deleted_ids: batch.filter((ref) => !present.has(keyOf(ref))).map((ref) => issueIdOf({ ...ref, source })),
        batch: order && { source, ...order },
      },
      { context, signal },
    );
    if (outdated) continue;
    for (const { item } of rows.filter(({ item }) => faults[item.issue_id])) {
      const fault = `${item.issue_id} cannot be synced, because ${faults[item.issue_id]}.`;
      await db
        .updateTable("undelivered")
        .set({ fault })
        .where(ofItems(scope, [item]))
        .execute();
    }
    await db.deleteFrom("undelivered").where(ofItems(scope, batch)).where("fault", "=", "").execute();
  }
}

/** Queues again the items that have an edge into another source, because that source may have changed repository. */
export async function requeueCrossSourceEdges(scope: ScopedStore): Promise<void> {
  await sql`
    insert into undelivered (repository_id, source, kind, id)
    select distinct repository_id, source, kind, id from edges where ${ofSource(scope)} and to_source <> source
    on conflict do nothing`.execute(scope.store.db);
}
