import { type Expression, type Kysely, type RawBuilder, sql } from "kysely";
import { FOR_CACHE, type Statement } from "./compiler.js";
import { columnList, type Table } from "./row-statements.js";

/** A row of a table whose primary key is the one column `key`. */
export interface KeyedRow {
  readonly key: string;
}

interface PendingLoad {
  readonly keys: Set<string>;
  readonly callbacks: ((rows: readonly KeyedRow[]) => void)[];
}

interface Found {
  readonly name: string;
  readonly row: KeyedRow;
}

/** Collects the keys that several row caches need, and loads them all in one round trip. */
export class RowLoader<Tables> {
  #pending = new Map<Table, PendingLoad>();

  /** @param relationOf What to read a table's rows from, if that is not the table itself. */
  constructor(
    private readonly db: Kysely<Tables>,
    private readonly relationOf: (table: Table) => Expression<unknown> = ({ name }) => sql.table(name),
  ) {}

  /** Adds keys to the next `loadPending`, which passes all that it finds in the table to `callback`. */
  request(table: Table, keys: readonly string[], callback: PendingLoad["callbacks"][number]): void {
    const load = this.#pending.get(table) ?? { keys: new Set(), callbacks: [] };
    this.#pending.set(table, load);
    for (const key of keys) load.keys.add(key);
    load.callbacks.push(callback);
  }

  async loadPending(): Promise<void> {
    const { query, deliver } = this.#takePending();
    deliver((await query.execute(this.db)).rows);
  }

  /** Like `loadPending`, but in the round trip of the transaction's next query. The rows are cached once that returns. */
  async deferPending(): Promise<void> {
    if (this.#pending.size === 0) return;
    const { query, deliver } = this.#takePending();
    const statement: Statement = { ...query.compile(this.db), defer: true, onRows: deliver };
    await this.db.executeQuery(statement);
  }

  #takePending(): { query: RawBuilder<Found>; deliver(rows: readonly Found[]): void } {
    const pending = [...this.#pending].sort(([a], [b]) => (a.name < b.name ? -1 : 1));
    this.#pending = new Map();
    // The limit lets a read of the past stop at the one version that matches.
    const parts = pending.map(
      ([table, { keys }]) => sql`
        select ${sql.lit(table.name)} as name, to_json(found) as row from (
          select ${columnList(table.columns)} from ${this.relationOf(table)} stored
          where key = any(${[...keys]}) limit ${keys.size}
        ) found`,
    );
    return {
      query: sql<Found>`${sql.join(parts, sql` union all `)} ${FOR_CACHE}`,
      deliver(rows) {
        for (const [table, { callbacks }] of pending) {
          const found = rows.flatMap(({ name, row }) => (name === table.name ? [row] : []));
          for (const callback of callbacks) callback(found);
        }
      },
    };
  }
}
