import { type SelectQueryBuilder, sql } from "kysely";
import { z } from "zod";
import { pageLimit, readPageToken, toPage } from "../../contracts/paging.js";

export interface PageRequest {
  readonly limit?: number | undefined;
  readonly page_token: string;
}

type PageOrder<Row> = Parameters<typeof pageLimit>[1] & {
  /** A selected column whose values are unique. It holds text, unless `numeric` is set. */
  readonly by: keyof Row & string;
  readonly numeric?: boolean;
  readonly descending?: boolean;
};

/** Runs a query for the page that a request asks for. The token holds the last row's value of the column `by`. */
export async function selectPage<Tables, Table extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  request: PageRequest,
  { by, numeric, descending, ...limits }: PageOrder<Row>,
): Promise<{ page: Row[]; next_page_token: string }> {
  const limit = pageLimit(request.limit, limits);
  const last = readPageToken<string | number>(request.page_token, numeric ? z.int() : z.string());
  const rest = last === undefined ? query : query.where(sql.ref(by), descending ? "<" : ">", last);
  const ordered = rest.orderBy(sql.ref(by), descending ? "desc" : "asc");
  return toPage((await ordered.limit(limit + 1).execute()) as Row[], limit, (row) => row[by]);
}
