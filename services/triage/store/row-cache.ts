import { type RawBuilder, sql } from "kysely";
import { json } from "../../../libs/server/sql/stored-text.js";
import type { Row, TriageDatabase, TriageTables } from "./tables.js";

/** One table's rows, as far as a transaction has needed them. Changes gather here, so that a batch costs one statement. */
export class RowCache<Stored extends Row> {
  readonly #db: TriageDatabase;
  readonly #table: RawBuilder<unknown>;
  /** Undefined for a key that is known to have no row. */
  readonly #known = new Map<string, Stored | undefined>();
  readonly #changed = new Set<string>();

  constructor(db: TriageDatabase, table: keyof TriageTables) {
    this.#db = db;
    this.#table = sql.table(table);
  }

  /** Fetches, in one query, those of the keys that are not known yet. */
  async load(keys: Iterable<string>): Promise<void> {
    const missing = [...new Set(keys)].filter((key) => !this.#known.has(key));
    if (missing.length === 0) return;
    const { rows } = await sql<Stored>`select * from ${this.#table} where key = any(${missing})`.execute(this.#db);
    const found = new Map(rows.map((row) => [row.key, row]));
    for (const key of missing) this.#known.set(key, found.get(key));
  }

  async get(key: string): Promise<Stored | undefined> {
    if (!this.#known.has(key)) await this.load([key]);
    return this.#known.get(key);
  }

  /** For a row that an event or another row refers to. */
  async require(key: string): Promise<Stored> {
    const row = await this.get(key);
    if (!row) throw new Error(`the row ${key} is missing`);
    return row;
  }

  put(row: Stored): void {
    this.#known.set(row.key, row);
    this.#changed.add(row.key);
  }

  remove(key: string): void {
    this.#known.set(key, undefined);
    this.#changed.add(key);
  }

  takeWrites(): RawBuilder<unknown>[] {
    const changed = [...this.#changed];
    this.#changed.clear();
    const kept = changed.flatMap((key) => this.#known.get(key) ?? []);
    const removed = changed.filter((key) => !this.#known.get(key));
    const writes: RawBuilder<unknown>[] = [];
    if (kept[0]) {
      const columns = Object.keys(kept[0]).sort();
      writes.push(sql`
        insert into ${this.#table} select * from jsonb_populate_recordset(null::${this.#table}, ${json(kept)})
        on conflict (key) do update set ${sql.raw(columns.map((name) => `${name} = excluded.${name}`).join(", "))}`);
    }
    if (removed.length > 0) writes.push(sql`delete from ${this.#table} where key = any(${removed})`);
    return writes;
  }
}

/** Writes what has changed in some caches, in one statement. */
export async function flushCaches(
  db: TriageDatabase,
  caches: readonly Pick<RowCache<Row>, "takeWrites">[],
): Promise<void> {
  const writes = caches.flatMap((cache) => cache.takeWrites());
  if (writes.length === 0) return;
  const steps = writes.map((write, index) => sql`${sql.raw(`write_${index}`)} as (${write})`);
  await sql`with ${sql.join(steps)} select`.execute(db);
}
