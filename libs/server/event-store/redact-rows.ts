import { type Kysely, type RawBuilder, sql } from "kysely";
import type { Redactor } from "../../domain/redaction/redactor.js";
import { REPLAN } from "../sql/compiler.js";
import { json } from "../sql/stored-text.js";

/** For each table that has no column `repository_id`, the condition for one repository's rows. */
export type RowConditions = Readonly<Record<string, RawBuilder<unknown>>>;

/** A table's columns that can hold text, and the rows to look at. */
export interface SearchedTable {
  readonly name: string;
  readonly columns: readonly string[];
  readonly jsonColumns: readonly string[];
  readonly condition: RawBuilder<unknown>;
}

type Row = Readonly<Record<string, unknown>>;

const ROWS_AT_ONCE = 100;

/** Asks PostgreSQL for the tables that have rows of a repository, so that a new table or column needs no code here. */
export async function findTables<Tables>(
  db: Kysely<Tables>,
  repositoryId: string,
  conditions: RowConditions,
): Promise<SearchedTable[]> {
  const { rows } = await sql<Omit<SearchedTable, "condition">>`
    select relname::text as name, array_agg(attname::text) as columns,
      array_agg(case when typname in ('json', 'jsonb') then attname::text end) as "jsonColumns"
    from pg_class join pg_attribute on attrelid = pg_class.oid join pg_type on pg_type.oid = atttypid
    where relnamespace = (select oid from pg_namespace where nspname = current_schema()) and relkind = 'r'
      and attnum > 0 and attgenerated = '' and (typcategory in ('S', 'A') or typname in ('json', 'jsonb', 'bytea'))
    group by relname order by relname`.execute(db);
  return rows.flatMap((table) => {
    const own = table.columns.includes("repository_id") ? sql`repository_id = ${repositoryId}` : undefined;
    const condition = conditions[table.name] ?? own;
    return condition ? { ...table, condition } : [];
  });
}

/** Returns one entry for each row that holds the text: its `run_id`, or "" if the table has no such column. */
export async function findRows<Tables>(
  db: Kysely<Tables>,
  table: SearchedTable,
  redactor: Redactor,
): Promise<string[]> {
  const runIds: string[] = [];
  await visitMatches(db, table, redactor, async ({ run_id }) => void runIds.push(String(run_id ?? "")));
  return runIds;
}

/**
 * Changes each row by itself, so that no other write waits for long. A row that has changed since it was read is counted
 * and left alone: call this again until it returns 0.
 */
export function redactRows<Tables>(db: Kysely<Tables>, table: SearchedTable, redactor: Redactor): Promise<number> {
  return visitMatches(db, table, redactor, async (before, after) => {
    const changes = table.columns
      .filter((column) => after[column] !== before[column])
      .map(
        (column) =>
          sql`${sql.id(column)} = ${table.jsonColumns.includes(column) ? json(after[column]) : after[column]}`,
      );
    await sql`
      update ${sql.id(table.name)} set ${sql.join(changes)}
      where ctid = ${before.ctid}::tid and xmin::text = ${before.xmin} ${REPLAN}`.execute(db);
  });
}

function visitMatches<Tables>(
  db: Kysely<Tables>,
  { name, columns, condition }: SearchedTable,
  redactor: Redactor,
  visit: (before: Row, after: Row) => Promise<void>,
): Promise<number> {
  const reading = db.transaction().setAccessMode("read only");
  return reading.execute(async (trx) => {
    await sql`
      declare searched no scroll cursor for
      select ctid::text as ctid, xmin::text as xmin, ${sql.join(columns.map((column) => sql.id(column)))}
      from ${sql.id(name)} where ${condition} ${REPLAN}`.execute(trx);
    for (let found = 0; ; ) {
      const { rows } = await sql<Row>`fetch ${sql.lit(ROWS_AT_ONCE)} from searched`.execute(trx);
      if (rows.length === 0) return found;
      for (const row of rows) {
        const redacted = redactor.redact(row);
        if (redacted === row) continue;
        found += 1;
        await visit(row, redacted);
      }
    }
  });
}
