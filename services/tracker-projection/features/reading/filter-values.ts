import { type RawBuilder, sql } from "kysely";
import type { ListFilterValuesResponse } from "../../../../libs/contracts/index.js";
import { matching } from "../../store/issue-filter.js";
import type { Snapshot } from "../../store/snapshot.js";

const MAX_VALUES = 500;

export async function listFilterValues(snapshot: Snapshot): Promise<ListFilterValuesResponse> {
  const mostUsed = async (column: RawBuilder<string>): Promise<string[]> => {
    const { rows } = await sql<{ value: string }>`
      select value from ${matching(snapshot).select(column.as("value")).as("used")}
      where value <> '' group by value order by count(*) desc, value limit ${MAX_VALUES}`.execute(snapshot.trx);
    return rows.map(({ value }) => value);
  };
  return {
    ref: snapshot.ref,
    labels: await mostUsed(sql`unnest(labels)`),
    assignees: await mostUsed(sql`assignee`),
    types: await mostUsed(sql`issue_type`),
    statuses: await mostUsed(sql`status`),
  };
}
