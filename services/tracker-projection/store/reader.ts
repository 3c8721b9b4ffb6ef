import { type AliasedRawBuilder, type RawBuilder, type SelectQueryBuilder, sql, type Transaction } from "kysely";
import { RowLoader } from "../../../libs/server/sql/row-loader.js";
import { columnList, type Table } from "../../../libs/server/sql/row-statements.js";
import { TABLES } from "./blank-rows.js";
import type { TrackerTables, VersionedTables } from "./tables.js";

export type Query<Name extends keyof VersionedTables> = SelectQueryBuilder<VersionedTables, Name, object>;

/** Reads the views as they are now, or as they were at a position. A query is written once, and runs on either. */
export class Reader {
  readonly loader: RowLoader<TrackerTables>;

  /** @param at Undefined for the present. */
  constructor(
    readonly trx: Transaction<TrackerTables>,
    readonly at?: number,
  ) {
    this.loader = new RowLoader<TrackerTables>(trx, (table) => this.#relation(table));
  }

  from<Name extends keyof VersionedTables>(name: Name): Query<Name> {
    return this.trx.selectFrom(this.table(name)) as unknown as Query<Name>;
  }

  /** For joins and raw SQL. */
  table<Name extends keyof VersionedTables>(name: Name): AliasedRawBuilder<VersionedTables[Name], Name> {
    return this.#relation<VersionedTables[Name]>(TABLES[name]).as(name);
  }

  #relation<Row>({ name, columns }: Table): RawBuilder<Row> {
    if (this.at === undefined) return sql`${sql.table(name)}`;
    return sql`(
      select ${columnList(columns)} from ${sql.table(name)} where since <= ${this.at}
      union all
      select ${columnList(columns)} from ${sql.table(`${name}_past`)} where since <= ${this.at} and until > ${this.at}
    )`;
  }
}

/**
 * Selects whole rows: `reader.from("jobs").$call(wholeRows("jobs"))`. The columns are one raw fragment, because
 * Kysely would otherwise parse and compile each of them on every call.
 */
export function wholeRows<Name extends keyof VersionedTables>(
  name: Name,
): (query: Query<Name>) => SelectQueryBuilder<VersionedTables, Name, VersionedTables[Name]> {
  const columns = TABLES[name].columns.filter((column) => column !== "key").map((column) => `${name}.${column}`);
  return (query) => query.select(sql.raw(`${columns.join(", ")}, ${name}.key`).as("key")).$castTo();
}
