import { z } from "zod";
import type { ListIssuesRequest, ListIssuesResponse } from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { readFilter } from "../../model/issues/filter.js";
import { toCard } from "../../model/issues/messages.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { readCards } from "./cards.js";
import { countMatching, totalOf } from "./counts.js";

const pageToken = z.object({ ref: z.string(), group: z.int().min(0).max(9), rank: z.string() });

/** Later pages are read at the first page's position, so concurrent writes cannot make them skip or repeat an issue. */
export function listIssues(store: TrackerStore, request: ListIssuesRequest, call: Call): Promise<ListIssuesResponse> {
  const [filter, limit] = [readFilter(request.filter, request.lane), pageLimit(request.limit)];
  const after = readPageToken(request.page_token, pageToken);
  return readAt(store, call, after?.ref ?? request.ref, async (snapshot) => {
    const cards = await readCards(snapshot, { filter, grouping: "lane", after, limit: limit + 1 });
    const last = cards.length > limit ? cards[limit - 1] : undefined;
    return {
      ref: snapshot.ref,
      issues: cards.slice(0, limit).map(toCard),
      total: last || after ? await countMatching(snapshot, filter) : cards.length,
      limit,
      truncated: last !== undefined,
      next_page_token: last ? writePageToken({ ref: snapshot.ref, group: last.lane, rank: last.rank }) : "",
      table_total: totalOf(await snapshot.repository()),
      table_truncated: false,
      clipped: [],
    };
  });
}
