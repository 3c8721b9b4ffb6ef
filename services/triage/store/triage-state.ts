import { TriageSettings } from "../../../libs/contracts/index.js";
import { LatestRows } from "../../../libs/server/sql/row-cache.js";
import { RowLoader } from "../../../libs/server/sql/row-loader.js";
import { COLUMNS, keyOf, type Row, type TriageDatabase, VIEW_TABLES, type ViewTables } from "./tables.js";

/** Caches the rows of one repository that a request or a transaction reads and changes. */
export class TriageState {
  readonly rows: { readonly [Name in keyof ViewTables]: LatestRows<ViewTables[Name]> };

  constructor(
    readonly db: TriageDatabase,
    readonly repositoryId: string,
  ) {
    const loader = new RowLoader(db);
    const caches = VIEW_TABLES.map((name) => [name, new LatestRows(loader, { name, columns: COLUMNS[name] })]);
    this.rows = Object.fromEntries(caches);
  }

  key(id: string): string {
    return keyOf(this.repositoryId, id);
  }

  /** Returns the key columns of a new row. */
  row(id: string): Row {
    return { key: this.key(id), repository_id: this.repositoryId };
  }

  async settings(): Promise<TriageSettings> {
    return (await this.rows.triage_settings.get(this.key("")))?.settings ?? TriageSettings.fromPartial({});
  }
}
