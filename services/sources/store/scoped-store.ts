import { type SelectQueryBuilder, sql } from "kysely";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import type { AssertLocked } from "../../../libs/server/sql/advisory-lock.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import type { Ref } from "../model/item.js";
import { ofSource } from "./conditions.js";
import { type Database, SOURCE_COLUMNS, type SourceKey, type SourceRow, type SourceTables } from "./tables.js";
import type { SourceStore } from "./view.js";

/** The store, limited to one source. It is valid only while that source's lock is held. */
export interface ScopedStore extends SourceKey {
  readonly store: SourceStore;
  readonly stream: StreamName;
  /** Rejects if the lock has been lost. Another replica may then be doing the same work. */
  readonly assertLocked: AssertLocked;
}

const EVENTS_PER_COMMIT = 500;

/** Appends changes and removals. The same transaction queues those items for delivery to the tracker. */
export async function record(scope: ScopedStore, events: readonly EventBody[]): Promise<void> {
  const { store, stream, source } = scope;
  for (let start = 0; start < events.length; start += EVENTS_PER_COMMIT) {
    const some = events.slice(start, start + EVENTS_PER_COMMIT);
    const refs = some.flatMap(({ $case, value }) =>
      $case === "source_item_changed" || $case === "source_item_removed" ? (value.item ?? []) : [],
    );
    await store.systemCommand(stream, async ({ trx, append }) => {
      await scope.assertLocked();
      await append(...some);
      await sql`
        insert into undelivered (repository_id, source, kind, id)
        select distinct ${stream.id}, ${source}, kind, id
        from unnest(${refs.map(({ kind }) => kind)}::text[], ${refs.map(({ id }) => id)}::text[]) as refs (kind, id)
        on conflict (source, kind, id, repository_id) do update set fault = ''`.execute(trx);
    });
  }
}

export async function updateState(
  scope: ScopedStore,
  { progress, faults, ...plain }: Partial<SourceRow>,
): Promise<void> {
  await scope.assertLocked();
  await scope.store.db
    .updateTable("sources")
    .set({
      ...plain,
      ...(progress !== undefined && { progress: progress && sql`${json(progress)}` }),
      ...(faults && { faults: sql`${json(faults)}` }),
    })
    .where(ofSource(scope))
    .execute();
}

export function storedRefs(scope: ScopedStore): Promise<Ref[]> {
  return scope.store.db.selectFrom("items").select(["kind", "id"]).where(ofSource(scope)).execute();
}

export async function storedHandles(scope: ScopedStore): Promise<string[]> {
  const handle = sql<string>`item->>'handle'`.as("handle");
  const rows = await scope.store.db.selectFrom("items").select(handle).where(ofSource(scope)).execute();
  return rows.map((row) => row.handle);
}

export function recordRemovals(scope: ScopedStore, refs: readonly Ref[]): Promise<void> {
  const items = refs.map(({ kind, id }) => ({ source: scope.source, kind, id }));
  return record(
    scope,
    items.map((item) => ({ $case: "source_item_removed", value: { item } })),
  );
}

export function readState(db: Database, key: SourceKey): Promise<SourceRow | undefined> {
  return db.selectFrom("sources").select(SOURCE_COLUMNS).where(ofSource(key)).executeTakeFirst();
}

/** Returns a query for the source's pending writes, oldest first. The caller selects the columns. */
export function pendingWrites(
  db: Database,
  key: SourceKey,
): SelectQueryBuilder<SourceTables, "pending_writes", object> {
  return db.selectFrom("pending_writes").where(ofSource(key)).orderBy("number");
}
