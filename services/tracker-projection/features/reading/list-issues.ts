import { z } from "zod";
import { oneOf } from "../../../../libs/contracts/arguments.js";
import type { ListIssuesRequest, ListIssuesResponse } from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import { LIST_ORDERS } from "../../../../libs/domain/issues/vocabulary.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { readFilter } from "../../model/issues/filter.js";
import { toCard } from "../../model/issues/messages.js";
import { checkFilter } from "../../store/issue-filter.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { readCards, readSortedCards } from "./cards.js";
import { countMatching, totalOf } from "./counts.js";

const pageToken = z.object({
  ref: z.string(),
  group: z.int().min(0).max(9),
  rank: z.string(),
  offset: z.int().min(0).default(0),
});

/** Later pages are read at the first page's position, so concurrent writes cannot make them skip or repeat an issue. */
export function listIssues(store: TrackerStore, request: ListIssuesRequest, call: Call): Promise<ListIssuesResponse> {
  const [filter, limit] = [readFilter(request.filter, request.lane), pageLimit(request.limit)];
  const order = oneOf("order", request.order.trim().toLowerCase() || "lane", LIST_ORDERS);
  const after = readPageToken(request.page_token, pageToken);
  return readAt(store, call, after?.ref ?? request.ref, async (snapshot) => {
    await checkFilter(snapshot, filter);
    const offset = after?.offset ?? 0;
    const cards =
      order === "lane"
        ? await readCards(snapshot, { filter, grouping: "lane", after, limit: limit + 1 })
        : await readSortedCards(snapshot, filter, order, { offset, limit: limit + 1 });
    const last = cards.length > limit ? cards[limit - 1] : undefined;
    return {
      ref: snapshot.ref,
      issues: cards.slice(0, limit).map(toCard),
      total: last || after ? await countMatching(snapshot, filter) : cards.length,
      limit,
      truncated: last !== undefined,
      next_page_token: last
        ? writePageToken({ ref: snapshot.ref, group: last.lane, rank: last.rank, offset: offset + limit })
        : "",
      table_total: totalOf(await snapshot.repository()),
      table_truncated: false,
      clipped: [],
    };
  });
}
