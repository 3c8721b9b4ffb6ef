import type { RawBuilder } from "kysely";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { type Event, TriageSettings } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { LatestRows } from "../../../libs/server/sql/row-cache.js";
import { RowLoader } from "../../../libs/server/sql/row-loader.js";
import { asOneStatement } from "../../../libs/server/sql/row-statements.js";
import { projectDispatch } from "../dispatches/project.js";
import { projectInbox } from "../inbox/project.js";
import { projectNotification } from "../notifications/project.js";
import { COLUMNS, keyOf, type Row, type TriageDatabase, type TriageTables, type ViewTables } from "./tables.js";

export type TriageStore = EventStore<TriageTables, TriageView>;
export type TriageSession = Session<TriageTables, TriageView>;

/** An event as projections want it. */
export interface Fact {
  readonly body: EventBody;
  readonly position: number;
  /** RFC 3339. */
  readonly time: string;
  readonly account: string;
  readonly repository: string;
}

const TABLES = [
  "triage_settings",
  "notifications",
  "threads",
  "thread_texts",
  "dispatches",
  "inbox_items",
  "pushes",
] as const satisfies (keyof ViewTables)[];

/** One repository's part of the views, for the length of a transaction. */
export class TriageView implements View {
  readonly rows: { readonly [Name in keyof ViewTables]: LatestRows<ViewTables[Name]> };

  constructor(
    readonly db: TriageDatabase,
    readonly repositoryId: string,
  ) {
    const loader = new RowLoader(db);
    const caches = TABLES.map((name) => [name, new LatestRows(loader, { name, columns: COLUMNS[name] })]);
    this.rows = Object.fromEntries(caches);
  }

  key(id: string): string {
    return keyOf(this.repositoryId, id);
  }

  /** The start of a new row. */
  row(id: string): Row {
    return { key: this.key(id), repository_id: this.repositoryId };
  }

  async settings(): Promise<TriageSettings> {
    return (await this.rows.triage_settings.get(this.key("")))?.settings ?? TriageSettings.fromPartial({});
  }

  async apply({ body, type, position, time, actor, repository }: Event): Promise<void> {
    if (!body || !time) throw new Error(`this version cannot read the event ${type} at position ${position}`);
    const fact = { body, position, time: time.toISOString(), account: actor?.account ?? "", repository };
    await projectNotification(this, fact);
    await projectDispatch(this, fact);
    await projectInbox(this, fact);
  }

  takeWrites(): RawBuilder<unknown>[] {
    return asOneStatement(Object.values(this.rows).flatMap((rows) => rows.takeWrites()));
  }
}

export const triageViews: Views<TriageTables, TriageView> = {
  open: (trx, repositoryId) => new TriageView(trx, repositoryId),
  async clear(trx, repositoryId) {
    for (const table of TABLES) await trx.deleteFrom(table).where("repository_id", "=", repositoryId).execute();
  },
};
