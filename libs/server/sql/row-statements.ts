import { type RawBuilder, sql } from "kysely";
import { json } from "./stored-text.js";

/** A table's name, and the columns that this version knows. A later version may add more while this one runs. */
export interface Table {
  readonly name: string;
  readonly columns: readonly string[];
}

/**
 * Lists a row type's columns, and fails to compile if one is missing.
 *
 * @example
 * const TAG_COLUMNS = allColumns<{ tag: string; position: number }>()("tag", "position");
 */
export function allColumns<Row>(): <const Names extends readonly (keyof Row & string)[]>(
  ...names: Names & ([keyof Row] extends [Names[number]] ? unknown : { missing: Exclude<keyof Row, Names[number]> })
) => Names {
  return (...names) => names;
}

export function columnList(columns: readonly string[]): RawBuilder<unknown> {
  return sql.raw(columns.join(", "));
}

/** Inserts any number of rows through one parameter, so that the statement can stay prepared. */
export function insertRows({ name, columns }: Table, rows: readonly object[]): RawBuilder<unknown> {
  const names = columns.join(", ");
  const start = sql.raw(`insert into ${name} (${names}) select ${names} from json_populate_recordset(null::${name},`);
  return sql`${start} ${json(rows)})`;
}

/** The assignments of an upsert that takes the new row's values. */
export function takeNewValues(columns: readonly string[]): RawBuilder<unknown> {
  return sql.raw(columns.map((column) => `${column} = excluded.${column}`).join(", "));
}

/** Joins writes into one statement, or none. They all see the same snapshot, so none may depend on another. */
export function asOneStatement(writes: readonly RawBuilder<unknown>[]): RawBuilder<unknown>[] {
  const parts = writes.map((write, index) => sql`${sql.raw(`write_${index}`)} as (${write})`);
  return writes.length > 0 ? [sql`with ${sql.join(parts)} select`] : [];
}
