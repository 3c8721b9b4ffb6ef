import { type RawBuilder, sql } from "kysely";
import type { KeyedRow, RowLoader } from "./row-loader.js";
import { insertRows, type Table, takeNewValues } from "./row-statements.js";

export type Loader = Pick<RowLoader<unknown>, "request" | "loadPending">;

/**
 * The rows of one table that a transaction has read or changed. Changes stay in memory until `takeWrites`, so that a
 * batch of commands costs one statement.
 */
export abstract class RowCache<Row extends KeyedRow> {
  /** The value is undefined for a key that is known to have no row. */
  readonly #rows = new Map<string, Row | undefined>();
  readonly #changed = new Set<string>();

  constructor(
    private readonly loader: Loader,
    protected readonly table: Table,
  ) {}

  /** Loads the keys that are not cached yet. The same query brings all that any cache of the loader expects. */
  async load(keys: Iterable<string>): Promise<void> {
    if (this.expect(keys)) await this.loader.loadPending();
  }

  /** Has these keys loaded together with the next load of any table. Returns false if all are cached. */
  expect(keys: Iterable<string>): boolean {
    const missing = [...keys].filter((key) => !this.#rows.has(key));
    if (missing.length === 0) return false;
    this.loader.request(this.table, missing, (rows) => {
      this.addLoaded(rows as Row[]);
      this.markAbsent(missing);
    });
    return true;
  }

  async get(key: string): Promise<Row | undefined> {
    if (!this.#rows.has(key)) await this.load([key]);
    return this.#rows.get(key);
  }

  /** For a row that must exist, because an event or another row refers to it. */
  async require(key: string): Promise<Row> {
    const row = await this.get(key);
    if (!row) throw new Error(`the row ${key} of ${this.table.name} is missing`);
    return row;
  }

  /** Like `get`, for a key that has been loaded. It throws for any other, which would otherwise look absent. */
  loaded(key: string): Row | undefined {
    if (!this.#rows.has(key)) throw new Error(`the row ${key} of ${this.table.name} has not been loaded`);
    return this.#rows.get(key);
  }

  /** Caches rows that another query has found. A row that is cached already is newer, and stays. */
  addLoaded(rows: readonly Row[]): void {
    for (const row of rows) if (!this.#rows.has(row.key)) this.cache(row.key, row);
  }

  /** Saves a query for keys that cannot have a stored row, such as those of a new issue. */
  markAbsent(keys: readonly string[]): void {
    for (const key of keys) if (!this.#rows.has(key)) this.#rows.set(key, undefined);
  }

  /** Returns the statements that write all changes, and forgets the changes. */
  takeWrites(): RawBuilder<unknown>[] {
    if (this.#changed.size === 0) return [];
    const changed = [...this.#changed];
    this.#changed.clear();
    const kept = changed.flatMap((key) => this.#rows.get(key) ?? []);
    const removed = changed.filter((key) => !this.#rows.get(key));
    const { table } = this;
    const writes: RawBuilder<unknown>[] = [];
    if (kept.length > 0)
      writes.push(sql`${insertRows(table, kept)} on conflict (key) do update set ${takeNewValues(table.columns)}`);
    if (removed.length > 0) writes.push(sql`delete from ${sql.table(table.name)} where key = any(${removed})`);
    return writes;
  }

  /** Undefined removes the row. */
  protected change(key: string, row: Row | undefined): void {
    this.cache(key, row);
    this.#changed.add(key);
  }

  /** Every row that is loaded or changed passes through here, so a subclass can index it. */
  protected cache(key: string, row: Row | undefined): void {
    this.#rows.set(key, row);
  }
}

/** For a table that keeps only the newest version of a row. A write there does not depend on the row that it replaces. */
export class LatestRows<Row extends KeyedRow> extends RowCache<Row> {
  put(row: Row): void {
    this.change(row.key, row);
  }

  remove(key: string): void {
    this.change(key, undefined);
  }
}
