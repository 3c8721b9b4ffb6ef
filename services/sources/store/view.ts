import { type RawBuilder, sql, type Transaction } from "kysely";
import { fold } from "../../../libs/common/text/fold.js";
import type { Event, SourceEndpoint, SourceItem, SourceItemWritten } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { asOneStatement, insertRows, takeNewValues } from "../../../libs/server/sql/row-statements.js";
import { digestOf, type Kind, keyOf } from "../model/item.js";
import { ofItems } from "./conditions.js";
import { EDGE_COLUMNS, type EdgeRow, ITEM_COLUMNS, type ItemRow, type SourceTables } from "./tables.js";

export type SourceStore = EventStore<SourceTables, ItemsView>;

/** One repository's items. Changes are buffered, so that a whole page of items costs only a few statements. */
class ItemsView implements View {
  /** The buffered changes by key, all from one source. `row` is undefined for a deleted item. */
  readonly #changes = new Map<string, { ref: SourceEndpoint; row: ItemRow | undefined }>();
  #writes: RawBuilder<unknown>[] = [];

  constructor(
    private readonly trx: Transaction<SourceTables>,
    private readonly repositoryId: string,
  ) {}

  async apply({ body }: Event): Promise<void> {
    if (body?.$case === "source_item_changed" && body.value.item) {
      this.#change(body.value.item, this.#rowOf(body.value.item, body.value.status_revision));
    } else if (body?.$case === "source_item_removed" && body.value.item) {
      this.#change(body.value.item, undefined);
    } else if (body?.$case === "source_item_written") {
      await this.#written(body.value);
    }
  }

  takeWrites(): RawBuilder<unknown>[] {
    return [...this.#writes.splice(0), ...this.#takeChanges()];
  }

  #change(ref: SourceEndpoint, row: ItemRow | undefined): void {
    const [first] = this.#changes.values();
    if (first && (first.ref.source !== ref.source || this.#changes.has(keyOf(ref))))
      this.#writes.push(...this.#takeChanges());
    this.#changes.set(keyOf(ref), { ref, row });
  }

  #takeChanges(): RawBuilder<unknown>[] {
    const changes = [...this.#changes.values()];
    this.#changes.clear();
    if (!changes[0]) return [];
    const key = { repository_id: this.repositoryId, source: changes[0].ref.source };
    const rows = changes.flatMap(({ row }) => row ?? []);
    const touched = changes.map(({ ref }) => ref);
    const removed = changes.flatMap(({ ref, row }) => (row ? [] : ref));
    return asOneStatement([
      sql`delete from edges where ${ofItems(key, touched)}`,
      sql`delete from items where ${ofItems(key, removed)}`,
      // `claimed` is cleared when anyone else changes the item's status.
      sql`${insertRows({ name: "items", columns: ITEM_COLUMNS }, rows)}
        on conflict (source, kind, id, repository_id) do update set
          ${takeNewValues(ITEM_COLUMNS.filter((column) => column !== "claimed"))},
          claimed = items.claimed and items.status_revision = excluded.status_revision`,
      insertRows({ name: "edges", columns: EDGE_COLUMNS }, rows.flatMap(edgesOf)),
    ]);
  }

  async #written({ item, action, status }: SourceItemWritten): Promise<void> {
    if (!item || action === "comment") return;
    await this.trx
      .updateTable("items")
      .set({ claimed: action === "claim", ...(status && { status }) })
      .where(ofItems({ repository_id: this.repositoryId, source: item.source }, [item]))
      .execute();
  }

  #rowOf(item: SourceItem, status_revision: number): ItemRow {
    const { source, id, status, project, labels, repositories, title, content } = item;
    return {
      repository_id: this.repositoryId,
      source,
      kind: item.kind as Kind,
      id,
      item,
      digest: digestOf(item),
      status: status?.name ?? "",
      status_revision,
      claimed: false,
      category: status?.category ?? "",
      project,
      labels,
      label_names: labels.map(({ name }) => fold(name)),
      origins: repositories,
      needle: fold(`${title}\n${content}`),
    };
  }
}

function edgesOf({ repository_id, source, kind, id, item }: ItemRow): EdgeRow[] {
  return item.depends_on.flatMap(({ to, kind: type }) =>
    to ? { repository_id, source, kind, id, to_source: to.source, to_kind: to.kind as Kind, to_id: to.id, type } : [],
  );
}

export const sourceViews: Views<SourceTables, ItemsView> = {
  open: (trx, repositoryId) => new ItemsView(trx, repositoryId),
  async clear(trx, repositoryId) {
    for (const table of ["items", "edges"] as const) {
      await trx.deleteFrom(table).where("repository_id", "=", repositoryId).execute();
    }
  },
};
