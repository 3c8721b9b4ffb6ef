import { sql } from "kysely";
import { z } from "zod";
import { CreateTagResponse } from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage, writePageToken } from "../../../../libs/contracts/paging.js";
import { decideTag, readTagName } from "../../model/history/decide-tag.js";
import { keyRange } from "../../model/rows/keys.js";
import { readAt, resolveRef } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";
import { historyToken, readHistoryPage } from "./issue-history.js";
import { historyAt, readPage, toHistoryEntry } from "./queries.js";
import { listSteps } from "./steps.js";

const changesToken = z.object({ ref: z.string(), since: z.int(), position: z.int(), part: z.int32() });

export function historyHandlers(
  store: TrackerStore,
): TrackerHandlers<"listHistory" | "listChanges" | "listSteps" | "createTag" | "listTags"> {
  return {
    listHistory(request, call) {
      const [limit, before] = [pageLimit(request.limit), readPageToken(request.page_token, historyToken)];
      return readAt(store, call, before?.ref ?? request.ref, async (snapshot) => {
        const { rows, token } = await readHistoryPage(snapshot, await snapshot.issue(request.id), limit, before);
        return { ref: snapshot.ref, history: rows.map(toHistoryEntry), next_page_token: token };
      });
    },

    listChanges(request, call) {
      const [limit, after] = [pageLimit(request.limit), readPageToken(request.page_token, changesToken)];
      return readAt(store, call, after?.ref ?? request.ref, async (snapshot) => {
        const { ref, repositoryId, trx } = snapshot;
        const since =
          after?.since ?? (await resolveRef(trx, repositoryId, request.since.trim() || "0", snapshot.position));
        const start = after ?? { position: since + 1, part: -1 };
        const query = historyAt(snapshot)
          .where("repository_id", "=", repositoryId)
          .where(sql<boolean>`(position, part) > (${start.position}, ${start.part}) and not echo`);
        const { rows, hasMore } = await readPage(snapshot, query, "position, part", limit);
        const { position, part } = rows.at(-1) ?? {};
        const next_page_token = hasMore ? writePageToken({ ref, since, position, part }) : "";
        return { ref, since: String(since), changes: rows.map(toHistoryEntry), next_page_token };
      });
    },

    listSteps: (_request, call) => readAt(store, call, "", listSteps),

    createTag(request, call) {
      const tag = readTagName(request.tag);
      return store.command(call, CreateTagResponse, async (session) => {
        const { view, trx } = session;
        const position = await resolveRef(trx, view.repositoryId, request.ref, session.position);
        await session.append(...decideTag(tag, position, await view.tags.get(view.key(tag))));
        return { tag, ref: String(position) };
      });
    },

    async listTags(request, call) {
      const limit = pageLimit(request.limit);
      const { after, before } = keyRange(call.repository.id);
      const rows = await store.db
        .selectFrom("tags")
        .select(["tag", "position", "created_at", "created_by"])
        .where("key", ">", after + (readPageToken(request.page_token, z.string()) ?? ""))
        .where("key", "<", before)
        .orderBy("key")
        .limit(limit + 1)
        .execute();
      const { page, next_page_token } = toPage(rows, limit, ({ tag }) => tag);
      const tags = page.map(({ position, ...tag }) => ({ ...tag, ref: String(position) }));
      return { tags, next_page_token };
    },
  };
}
