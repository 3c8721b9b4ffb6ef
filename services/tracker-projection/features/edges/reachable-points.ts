import { type RawBuilder, sql } from "kysely";
import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import { ORDERING_TYPES, PARENT } from "../../model/edges/edge-types.js";
import type { TrackerState } from "../../store/tracker-state.js";

/**
 * A node of the graph that is searched for cycles: either an issue, or the set of an issue's children. A `waits-for`
 * edge waits for such a set, and the set waits for each child.
 */
export interface Point {
  readonly key: string;
  readonly children: boolean;
}

interface Walk {
  /** True to go to what a point waits for, and false to go to what waits for it. */
  readonly forward: boolean;
  readonly crossesRepositories: boolean;
  readonly limit: number;
}

/**
 * Returns the nearest points that can be reached from `start`, in one query. It does not see unwritten edges, so its
 * result can only say which rows are worth loading.
 */
export async function reachablePoints(
  { trx }: TrackerState,
  start: readonly Point[],
  { forward, crossesRepositories, limit }: Walk,
): Promise<Point[]> {
  const steps = [...alongEdges(forward), ...(crossesRepositories ? [acrossMirrors(forward)] : [])];
  const { rows } = await sql<Point>`
    with recursive reached (key, children) as (
      select key collate "C", children
      from unnest(${start.map(({ key }) => key)}::text[], ${start.map(({ children }) => children)}::boolean[])
        as start (key, children)
      union
      select next.key, next.children from reached, lateral (
        ${sql.join(steps, sql` union all `)} limit ${limit}
      ) as next (key, children)
    )
    select key, children from reached limit ${limit} ${FOR_CACHE}`.execute(trx);
  return rows;
}

function alongEdges(forward: boolean): RawBuilder<unknown>[] {
  const [orders, isParent] = [sql`type = any(${ORDERING_TYPES})`, sql`type = ${PARENT}`];
  return forward
    ? [
        sql`select to_key, type = 'waits-for' from edges where from_key = reached.key and not children and ${orders}`,
        sql`select from_key, false from edges where to_key = reached.key and children and ${isParent}`,
      ]
    : [
        sql`select from_key, false from edges where to_key = reached.key and children = (type = 'waits-for') and ${orders}`,
        sql`select to_key, true from edges where from_key = reached.key and not children and ${isParent}`,
      ];
}

function acrossMirrors(forward: boolean): RawBuilder<unknown> {
  return forward
    ? sql`select far_key, children from issues where issues.key = reached.key and far_key is not null`
    : sql`select issues.key, children from issues where far_key = reached.key`;
}
