import { type RawBuilder, sql } from "kysely";
import { z } from "zod";
import { pageLimit, readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import type { PageRequest } from "../../../../libs/server/sql/select-page.js";
import type { Database } from "../../store/tables.js";

/** Returns a page of a query's rows, ordered by text columns that together are unique. */
export async function readPage<Row extends object>(
  db: Database,
  query: RawBuilder<Row>,
  order: readonly (keyof Row & string)[],
  paging: PageRequest,
): Promise<{ rows: Row[]; tokenAfter(count: number): string }> {
  const limit = pageLimit(paging.limit);
  const after = readPageToken(paging.page_token, z.string().array().length(order.length));
  const columns = sql.join(order.map((column) => sql.ref(column)));
  const { rows } = await sql<Row>`
    select * from (${query}) listed ${after ? sql`where (${columns}) > (${sql.join(after)})` : sql``}
    order by ${columns} limit ${limit + 1} ${REPLAN}`.execute(db);
  return {
    rows: rows.slice(0, limit),
    tokenAfter: (count) =>
      count < rows.length ? writePageToken(order.map((column) => rows[count - 1]?.[column])) : "",
  };
}
