import { sql } from "kysely";
import { addCounts, type Counts } from "../model/statistics/counts.js";
import { ALL_TIME, rangesSince } from "../model/statistics/groups.js";
import type { StatisticsDatabase, SumsRow } from "./statistics-tables.js";

export interface GroupQuery {
  readonly repositoryId: string;
  readonly dimension: string;
  /** The first day that counts, or an empty string. */
  readonly since: string;
  readonly limit: number;
  /** The last group of the previous page. */
  readonly after?: readonly [lastAt: number, name: string] | undefined;
}

export type GroupSums = Pick<SumsRow, "name" | "last_at" | "counts"> & { readonly title: string };

/** Returns the sums of the groups that were last active. It reads no run, and a bounded number of rows for each group. */
export async function readSums(db: StatisticsDatabase, query: GroupQuery): Promise<GroupSums[]> {
  const { repositoryId, dimension, since, limit, after = [Number.MAX_SAFE_INTEGER, ""] } = query;
  const inDimension = sql`repository_id = ${repositoryId} and dimension = ${dimension}`;
  const inRange = ([first, last]: [string, string]) =>
    sql`select counts from sums where ${inDimension} and name = listed.name and period between ${first} and ${last}`;
  const parts = since
    ? sql`(select json_agg(counts) from (${sql.join(rangesSince(since).map(inRange), sql` union all `)}) periods)`
    : sql`json_build_array(counts)`;
  const title =
    dimension === "epic"
      ? sql`(select facts->>'title' from issue_facts where key = listed.repository_id || '/' || listed.name)`
      : sql`null`;
  const { rows } = await sql<{ name: string; last_at: number; title: string | null; parts: Counts[] | null }>`
    select name, last_at, ${title} as title, ${parts} as parts from sums listed
    where ${inDimension} and period = ${sql.lit(ALL_TIME)} and last_at >= ${since ? Date.parse(since) : 0}
      and (last_at, name) < (${after[0]}, ${after[1]})
    order by last_at desc, name desc limit ${limit}`.execute(db);
  return rows.map(({ name, last_at, title, parts }) => ({
    name,
    last_at,
    title: title ?? "",
    counts: (parts ?? []).reduce((sum, part) => addCounts(sum, part), {}),
  }));
}
