import type { RawBuilder } from "kysely";
import { RowCache } from "../../../../libs/server/sql/row-cache.js";
import { insertRows } from "../../../../libs/server/sql/row-statements.js";
import { TABLES, type VersionedName, type VersionedTables } from "../tables.js";
import { type Query, type Reader, wholeRows } from "./reader.js";
import { THIN_PAST } from "./thin-past.js";

/** The row cache of a table that keeps its old versions. Each version that a change replaces goes to `<table>_past`. */
export class VersionedCache<
  Name extends VersionedName,
  Row extends VersionedTables[Name] = VersionedTables[Name],
> extends RowCache<Row> {
  #replaced: (Row & { until: number })[] = [];

  constructor(
    protected readonly reader: Reader,
    private readonly name: Name,
  ) {
    super(reader.loader, TABLES[name]);
  }

  /** Runs a query for whole rows, and caches them. */
  async fetch(query: Query<Name>): Promise<Row[]> {
    const rows = (await wholeRows(this.name, query).execute()) as Row[];
    this.addLoaded(rows);
    return rows;
  }

  /** Sets a row from `position` on. It throws if the key has not been loaded, since the old version would be lost. */
  put(row: Row, position: number): void {
    this.#replace(row.key, { ...row, since: position }, position);
  }

  /** Changes a row without making a new version. The caller must record what a read of the past needs instead. */
  amend(row: Row): void {
    this.change(row.key, row);
  }

  remove(key: string, position: number): void {
    this.#replace(key, undefined, position);
  }

  override takeWrites(): RawBuilder<unknown>[] {
    const writes = super.takeWrites();
    if (this.#replaced.length === 0) return writes;
    const extra = THIN_PAST[this.name]?.extraColumns ?? [];
    const past = { name: `${this.table.name}_past`, columns: [...this.table.columns, "until", ...extra] };
    return [...writes, insertRows(past, this.#replaced.splice(0))];
  }

  #replace(key: string, row: Row | undefined, position: number): void {
    const previous = this.loaded(key);
    if (previous && previous.since < position) {
      const thinned = row && THIN_PAST[this.name]?.thin?.(previous as never, row as never);
      this.#replaced.push({ until: position, ...previous, ...thinned });
    }
    this.change(key, row);
  }
}
