import { sql } from "kysely";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import { ofSource } from "../store/conditions.js";
import type { SourceKey, SourceRow } from "../store/tables.js";
import type { SourceStore } from "../store/view.js";

/** One source's part of the store, for whoever holds its lock. */
export interface Ledger extends SourceKey {
  readonly store: SourceStore;
  readonly stream: StreamName;
}

const EVENTS_PER_COMMIT = 500;

/** Appends changes and removals. The same transaction notes that the tracker has to hear of them. */
export async function record({ store, stream, source }: Ledger, events: readonly EventBody[]): Promise<void> {
  for (let start = 0; start < events.length; start += EVENTS_PER_COMMIT) {
    const some = events.slice(start, start + EVENTS_PER_COMMIT);
    const refs = some.flatMap(({ $case, value }) =>
      $case === "source_item_changed" || $case === "source_item_removed" ? (value.item ?? []) : [],
    );
    await store.systemCommand(stream, async ({ trx, append }) => {
      await append(...some);
      await sql`
        insert into undelivered (repository_id, source, kind, id)
        select distinct ${stream.id}, ${source}, kind, id
        from unnest(${refs.map(({ kind }) => kind)}::text[], ${refs.map(({ id }) => id)}::text[]) as refs (kind, id)
        on conflict (source, kind, id, repository_id) do update set fault = ''`.execute(trx);
    });
  }
}

export async function updateState(ledger: Ledger, { progress, faults, ...plain }: Partial<SourceRow>): Promise<void> {
  await ledger.store.db
    .updateTable("sources")
    .set({
      ...plain,
      ...(progress !== undefined && { progress: progress && sql`${json(progress)}` }),
      ...(faults && { faults: sql`${json(faults)}` }),
    })
    .where(ofSource(ledger))
    .execute();
}
