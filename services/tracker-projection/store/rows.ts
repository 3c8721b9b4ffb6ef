import { type RawBuilder, sql } from "kysely";
import { json } from "../../../libs/server/sql/stored-text.js";
import { columnsOf } from "./blank-rows.js";
import type { Source } from "./source.js";
import type { VersionedTables } from "./tables.js";

/**
 * One table's rows, as far as a transaction has needed them. Changes stay here until they are written, so that a
 * batch of commands costs one statement, and each version that a change supersedes is kept for reads at a position.
 */
export class Rows<Name extends keyof VersionedTables, Row extends VersionedTables[Name] = VersionedTables[Name]> {
  readonly #name: Name;
  protected readonly source: Source;
  /** Undefined for a key that is known to have no row. */
  readonly #known = new Map<string, Row | undefined>();
  readonly #changed = new Set<string>();
  #superseded: (Row & { until: number })[] = [];

  constructor(source: Source, name: Name) {
    this.source = source;
    this.#name = name;
  }

  /** Fetches, in one query, those of the keys that are not known yet. The query also brings all that is expected. */
  async load(keys: Iterable<string>): Promise<void> {
    if (this.expect(keys)) await this.source.fetchWanted();
  }

  /** Has these rows fetched along with the next that are loaded, of any table. Gives false if all are known. */
  expect(keys: Iterable<string>): boolean {
    const missing = [...keys].filter((key) => !this.#known.has(key));
    if (missing.length === 0) return false;
    this.source.want(this.#name, missing, (rows) => {
      this.adopt(rows as Row[]);
      this.adoptAbsent(missing);
    });
    return true;
  }

  /** Takes in that these keys have no stored row. */
  adoptAbsent(keys: readonly string[]): void {
    for (const key of keys) if (!this.#known.has(key)) this.#known.set(key, undefined);
  }

  async get(key: string): Promise<Row | undefined> {
    if (!this.#known.has(key)) await this.load([key]);
    return this.#known.get(key);
  }

  /** A row that has been loaded. */
  peek(key: string): Row | undefined {
    return this.#known.get(key);
  }

  /** Takes in rows that another query found. What is known already is newer, and stays. */
  adopt(rows: readonly Row[]): void {
    for (const row of rows) if (!this.#known.has(row.key)) this.remember(row.key, row);
  }

  /** Sets a row from `position` on. Its key has been loaded, or is certain to be new. */
  put(row: Row, position: number): void {
    this.#replace(row.key, { ...row, since: position }, position);
  }

  remove(key: string, position: number): void {
    this.#replace(key, undefined, position);
  }

  /** The statements that write all changes. None depends on another's effect, so they can be sent as one. */
  takeWrites(): RawBuilder<unknown>[] {
    const [changed, superseded] = [[...this.#changed], this.#superseded];
    this.#changed.clear();
    this.#superseded = [];
    const kept = changed.flatMap((key) => this.#known.get(key) ?? []);
    const removed = changed.filter((key) => this.#known.get(key) === undefined);
    const writes: RawBuilder<unknown>[] = [];
    if (kept.length > 0) {
      const assignments = columnsOf(this.#name).map((column) => `${column} = excluded.${column}`);
      writes.push(
        sql`${insertRows(this.#name, kept)} on conflict (key) do update set ${sql.raw(assignments.join(", "))}`,
      );
    }
    if (removed.length > 0) writes.push(sql`delete from ${sql.table(this.#name)} where key = any(${removed})`);
    if (superseded.length > 0) writes.push(insertRows(`${this.#name}_past`, superseded));
    return writes;
  }

  protected remember(key: string, row: Row | undefined): void {
    this.#known.set(key, row);
  }

  #replace(key: string, row: Row | undefined, position: number): void {
    const previous = this.#known.get(key);
    if (previous && previous.since < position) this.#superseded.push({ ...previous, until: position });
    this.remember(key, row);
    this.#changed.add(key);
  }
}

/** Inserts any number of rows with one parameter, so that the statement can stay prepared. */
export function insertRows(table: string, rows: readonly object[]): RawBuilder<unknown> {
  return sql`insert into ${sql.table(table)} select * from jsonb_populate_recordset(null::${sql.table(table)}, ${json(rows)})`;
}
