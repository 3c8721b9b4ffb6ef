import { type AliasedRawBuilder, type RawBuilder, type SelectQueryBuilder, sql, type Transaction } from "kysely";
import { RowLoader } from "../../../../libs/server/sql/row-loader.js";
import { columnList, type Table } from "../../../../libs/server/sql/row-statements.js";
import { TABLES, type TrackerTables, type VersionedName, type VersionedTables } from "../tables.js";
import { THIN_PAST } from "./thin-past.js";

export type Query<Name extends VersionedName, Result = object> = SelectQueryBuilder<VersionedTables, Name, Result>;

/** Builds queries on the tables as they are now, or as they were at a position. The same query works for both. */
export class Reader {
  readonly loader: RowLoader<TrackerTables>;

  /** @param at The position to read at, or undefined for the present. */
  constructor(
    readonly trx: Transaction<TrackerTables>,
    readonly repositoryId: string,
    readonly at?: number,
  ) {
    this.loader = new RowLoader<TrackerTables>(trx, (table) => this.#relation(table));
  }

  /** Starts a query on all repositories' rows. It is for conditions on a key, which already names the repository. */
  from<Name extends VersionedName>(name: Name): Query<Name> {
    return this.trx.selectFrom(this.table(name)) as unknown as Query<Name>;
  }

  /** Starts a query on this repository's rows. */
  inRepository<Name extends VersionedName>(name: Name): Query<Name> {
    return this.from(name).where(sql.ref(`${name}.repository_id`), "=", this.repositoryId);
  }

  /** The table as an expression, for joins and raw SQL. */
  table<Name extends VersionedName>(name: Name): AliasedRawBuilder<VersionedTables[Name], Name> {
    return this.#relation<VersionedTables[Name]>(TABLES[name]).as(name);
  }

  #relation<Row>({ name, columns }: Table): RawBuilder<Row> {
    const { at } = this;
    if (at === undefined) return sql`${sql.table(name)}`;
    const select = (isPast: boolean): RawBuilder<unknown> => {
      const restored = Object.entries(THIN_PAST[name]?.restore(at, isPast) ?? {});
      const plain = columnList(columns.filter((column) => !restored.some(([other]) => other === column)));
      return sql.join([plain, ...restored.map(([column, value]) => sql`${value} as ${sql.ref(column)}`)]);
    };
    return sql`(
      select ${select(false)} from ${sql.table(name)} stored where since <= ${at}
      union all
      select ${select(true)} from ${sql.table(`${name}_past`)} stored where since <= ${at} and until > ${at}
    )`;
  }
}

/** Selects all columns as one raw fragment, because Kysely would otherwise parse and compile each on every call. */
export function wholeRows<Name extends VersionedName>(
  name: Name,
  query: Query<Name>,
): Query<Name, VersionedTables[Name]> {
  const columns = TABLES[name].columns.filter((column) => column !== "key").map((column) => `${name}.${column}`);
  return query.select(sql.raw(`${columns.join(", ")}, ${name}.key`).as("key")).$castTo();
}
