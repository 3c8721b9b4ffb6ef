import { createHash } from "node:crypto";
import { sql, type Transaction } from "kysely";
import { fold } from "../../../libs/common/text/fold.js";
import { type Event, type SourceEndpoint, SourceItem, type SourceItemWritten } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import { type Kind, keyOf } from "../model/item.js";
import { ofItems } from "./conditions.js";
import type { EdgeRow, ItemRow, SourceTables } from "./tables.js";

export type SourceStore = EventStore<SourceTables, ItemsView>;

export function digestOf(item: SourceItem): string {
  return createHash("sha256").update(SourceItem.encode(item).finish()).digest("base64url");
}

/** One repository's items. Changes gather here, so that a page of them costs a few statements. */
class ItemsView implements View {
  readonly #trx: Transaction<SourceTables>;
  readonly #repositoryId: string;
  /** By key, all of one source. A row is undefined for an item that is gone. */
  readonly #changes = new Map<string, { ref: SourceEndpoint; row: ItemRow | undefined }>();

  constructor(trx: Transaction<SourceTables>, repositoryId: string) {
    this.#trx = trx;
    this.#repositoryId = repositoryId;
  }

  async apply({ body }: Event): Promise<void> {
    if (body?.$case === "source_item_changed" && body.value.item) {
      await this.#change(body.value.item, this.#rowOf(body.value.item, body.value.status_revision));
    } else if (body?.$case === "source_item_removed" && body.value.item) {
      await this.#change(body.value.item, undefined);
    } else if (body?.$case === "source_item_written") {
      await this.#written(body.value);
    }
  }

  async flush(): Promise<void> {
    const changes = [...this.#changes.values()];
    this.#changes.clear();
    const [first] = changes;
    if (!first) return;
    const key = { repository_id: this.#repositoryId, source: first.ref.source };
    const touched = ofItems(
      key,
      changes.map(({ ref }) => ref),
    );
    await this.#trx.deleteFrom("edges").where(touched).execute();
    const old = await this.#trx
      .deleteFrom("items")
      .where(touched)
      .returning(["kind", "id", "claimed", "status_revision"])
      .execute();
    // A change of status by anyone else ends what Muster's claim had done there.
    const claims = new Map(old.filter(({ claimed }) => claimed).map((row) => [keyOf(row), row.status_revision]));
    const rows = changes.flatMap(({ row }) =>
      row ? { ...row, claimed: claims.get(keyOf(row)) === row.status_revision } : [],
    );
    await sql`
      with added as (insert into items select * from jsonb_populate_recordset(null::items, ${json(rows)}))
      insert into edges select * from jsonb_populate_recordset(null::edges, ${json(rows.flatMap(edgesOf))})`.execute(
      this.#trx,
    );
  }

  async #change(ref: SourceEndpoint, row: ItemRow | undefined): Promise<void> {
    const [first] = this.#changes.values();
    if (first && (first.ref.source !== ref.source || this.#changes.has(keyOf(ref)))) await this.flush();
    this.#changes.set(keyOf(ref), { ref, row });
  }

  async #written({ item, action, status }: SourceItemWritten): Promise<void> {
    if (!item || action === "comment") return;
    await this.flush();
    await this.#trx
      .updateTable("items")
      .set({ claimed: action === "claim", ...(status && { status }) })
      .where(ofItems({ repository_id: this.#repositoryId, source: item.source }, [item]))
      .execute();
  }

  #rowOf(item: SourceItem, status_revision: number): ItemRow {
    const { source, id, status, project, labels, repositories, title, content } = item;
    return {
      repository_id: this.#repositoryId,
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
