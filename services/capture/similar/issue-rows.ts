import { type Kysely, sql, type Transaction } from "kysely";
import type { CaptureTables } from "../tables.js";
import type { IndexedIssue } from "./indexed-issue.js";
import { decodeTerms, encodeTerms } from "./terms.js";

export async function readIssues<Key extends "id" | "number">(
  db: Kysely<CaptureTables>,
  repositoryId: string,
  key: Key,
  values: readonly IndexedIssue[Key][],
): Promise<IndexedIssue[]> {
  // The lateral join forces one index look-up for each value. With `= any(…)`, a plan that was prepared while the table
  // was empty scans the whole repository.
  const { rows } = await sql<Omit<CaptureTables["indexed_issues"], "repository_id">>`
    select issue.* from unnest(${values}::${sql.raw(key === "id" ? "text" : "integer")}[]) wanted, lateral (
      select number, id, title, status, created_at, deleted, title_terms, body_terms
      from indexed_issues where repository_id = ${repositoryId} and ${sql.ref(key)} = wanted limit 1
    ) issue`.execute(db);
  return rows.map(({ created_at, title_terms, body_terms, ...issue }) => ({
    ...issue,
    createdAt: created_at,
    terms: { title: decodeTerms(title_terms), body: decodeTerms(body_terms) },
  }));
}

export async function writeIssues(
  trx: Transaction<CaptureTables>,
  repositoryId: string,
  issues: readonly IndexedIssue[],
): Promise<void> {
  await sql`
    insert into indexed_issues (repository_id, number, id, title, status, created_at, deleted, title_terms, body_terms)
    select ${repositoryId}, * from unnest(
      ${issues.map(({ number }) => number)}::integer[],
      ${issues.map(({ id }) => id)}::text[],
      ${issues.map(({ title }) => title)}::text[],
      ${issues.map(({ status }) => status)}::text[],
      ${issues.map(({ createdAt }) => createdAt)}::bigint[],
      ${issues.map(({ deleted }) => deleted)}::boolean[],
      ${issues.map(({ terms }) => encodeTerms(terms.title))}::bytea[],
      ${issues.map(({ terms }) => encodeTerms(terms.body))}::bytea[]
    )
    on conflict (repository_id, number) do update set
      title = excluded.title, status = excluded.status, created_at = excluded.created_at, deleted = excluded.deleted,
      title_terms = excluded.title_terms, body_terms = excluded.body_terms`.execute(trx);
}
