import type { Kysely, Transaction } from "kysely";
import type { CaptureTables } from "../tables.js";
import type { IndexedIssue } from "./indexed-issue.js";

export type Totals = CaptureTables["indexed_repositories"];

export async function readTotals(db: Kysely<CaptureTables>, repositoryId: string): Promise<Totals> {
  const stored = await db
    .selectFrom("indexed_repositories")
    .select(["repository_id", "issues", "title_length", "body_length", "newest_created_at", "last_number"])
    .where("repository_id", "=", repositoryId)
    .executeTakeFirst();
  const none = { issues: 0, title_length: 0, body_length: 0, newest_created_at: 0, last_number: 0 };
  return stored ?? { repository_id: repositoryId, ...none };
}

export async function writeTotals(trx: Transaction<CaptureTables>, totals: Totals): Promise<void> {
  const { repository_id: _key, ...values } = totals;
  await trx
    .insertInto("indexed_repositories")
    .values(totals)
    .onConflict((conflict) => conflict.column("repository_id").doUpdateSet(values))
    .execute();
}

/** Returns the totals after an issue has changed. `before` is undefined for a new issue. */
export function recount(totals: Totals, before: IndexedIssue | undefined, after: IndexedIssue): Totals {
  const growth = (measure: (issue: IndexedIssue) => number): number =>
    (after.deleted ? 0 : measure(after)) - (!before || before.deleted ? 0 : measure(before));
  return {
    ...totals,
    issues: totals.issues + growth(() => 1),
    title_length: totals.title_length + growth(({ terms }) => terms.title.length),
    body_length: totals.body_length + growth(({ terms }) => terms.body.length),
    newest_created_at: Math.max(totals.newest_created_at, after.deleted ? 0 : after.createdAt),
    last_number: Math.max(totals.last_number, after.number),
  };
}
