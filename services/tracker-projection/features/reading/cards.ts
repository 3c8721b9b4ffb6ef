import { sql } from "kysely";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { type Filter, isNarrowed, lanesOf } from "../../model/issues/filter.js";
import { CARD_COLUMNS, type CardRow } from "../../model/issues/messages.js";
import type { Query } from "../../store/caches/reader.js";
import { matching, UPDATED_AT } from "../../store/issue-filter.js";
import type { TrackerState } from "../../store/tracker-state.js";

/** The column by which cards are sorted before their rank, if any. */
export type Grouping = "lane" | "impact" | undefined;

/** The last card of the previous page. */
export interface After {
  readonly group: number;
  readonly rank: string;
  /** Also return a card with exactly this rank, which is possible when the last card was from another repository. */
  readonly inclusive?: boolean;
}

export interface CardsQuery {
  readonly filter: Filter;
  readonly grouping?: Grouping;
  readonly after?: After | undefined;
  readonly limit: number;
}

export async function readCards(state: TrackerState, query: CardsQuery): Promise<CardRow[]> {
  const { filter, grouping, after, limit } = query;
  const goesByRank = (filter.ready || filter.priority !== undefined) && !isNarrowed({ ...filter, priority: undefined });
  if (grouping !== "lane" || !goesByRank) return sortedCards(matching(state, filter), query);

  // The filters on readiness and priority use an index that is sorted by rank only within a lane, so query each lane.
  const cards: CardRow[] = [];
  for (const lane of lanesOf(filter)) {
    if (cards.length === limit || lane < (after?.group ?? 0)) continue;
    const inLane = matching(state, filter).where("lane", "=", sql.lit(lane));
    const start = after?.group === lane ? after : undefined;
    cards.push(...(await sortedCards(inLane, { filter, after: start, limit: limit - cards.length })));
  }
  return cards;
}

/** Without its first character, which is the priority, the rank sorts by age. */
const SORT_KEYS = {
  priority: sql`rank`,
  updated: sql`${UPDATED_AT} desc, rank`,
  newest: sql`substr(rank, 2) desc`,
  oldest: sql`substr(rank, 2)`,
};

/** No index has these orders, so a page is chosen by its offset. That is exact, because all pages read one position. */
export function readSortedCards(
  state: TrackerState,
  filter: Filter,
  order: keyof typeof SORT_KEYS,
  { offset, limit }: { offset: number; limit: number },
): Promise<CardRow[]> {
  const cards = matching(state, filter).select(CARD_COLUMNS);
  return cards.orderBy(SORT_KEYS[order]).offset(offset).limit(limit).modifyEnd(REPLAN).execute();
}

function sortedCards(issues: Query<"issues">, { filter, grouping, after, limit }: CardsQuery): Promise<CardRow[]> {
  const order = sql.raw(grouping ? `${grouping}, rank` : "rank");
  let query = issues.select(CARD_COLUMNS).orderBy(order).limit(limit);
  if (after) {
    const last = grouping ? sql`${after.group}::smallint, ${after.rank}` : sql`${after.rank}`;
    query = query.where(sql<boolean>`(${order}) ${sql.raw(after.inclusive ? ">=" : ">")} (${last})`);
  }
  return query.$if(isNarrowed(filter), (narrowed) => narrowed.modifyEnd(REPLAN)).execute();
}
