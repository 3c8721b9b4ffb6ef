import { sql } from "kysely";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { CARD_COLUMNS, type CardRow } from "../../model/issues/messages.js";
import type { Query } from "../../store/reader.js";
import type { TrackerState } from "../../store/tracker-state.js";
import { type Filter, isNarrowed, lanesOf, matching } from "./filter.js";

/** Cards are sorted by one of these, or by neither, and then by their rank. */
export type Grouping = "lane" | "impact" | undefined;

/** The last card of the page before. */
export interface After {
  readonly group: number;
  readonly rank: string;
  /** A card with this very rank is still to come, as it can be in another repository. */
  readonly inclusive?: boolean;
}

export interface CardsQuery {
  readonly filter: Filter;
  readonly grouping: Grouping;
  readonly after?: After | undefined;
  readonly limit: number;
}

export function groupOf(card: CardRow, grouping: Grouping): number {
  return grouping ? card[grouping] : 0;
}

export async function readCards(state: TrackerState, query: CardsQuery): Promise<CardRow[]> {
  const { filter, grouping, after, limit } = query;
  const goesByRank = (filter.ready || filter.priority !== undefined) && !isNarrowed({ ...filter, priority: undefined });
  if (grouping !== "lane" || !goesByRank) return sortedCards(matching(state, filter), query);

  // These two are found through an index on rank, which helps only within one lane.
  const cards: CardRow[] = [];
  for (const lane of lanesOf(filter)) {
    if (cards.length === limit || lane < (after?.group ?? 0)) continue;
    const rest = {
      filter,
      grouping: undefined,
      after: after?.group === lane ? after : undefined,
      limit: limit - cards.length,
    };
    cards.push(...(await sortedCards(matching(state, filter).where("lane", "=", sql.lit(lane)), rest)));
  }
  return cards;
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
