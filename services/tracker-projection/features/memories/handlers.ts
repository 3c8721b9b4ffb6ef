import { z } from "zod";
import { fold } from "../../../../libs/common/text/fold.js";
import { ForgetResponse, type Memory, RememberResponse } from "../../../../libs/contracts/index.js";
import { readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import { decideForget, decideRemember, readSlug, toMemory } from "../../model/memories/decide.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";
import { eachMemory } from "./queries.js";

const CHARACTERS_PER_PAGE = 2 * 1024 * 1024;

const pageToken = z.object({ ref: z.string(), offset: z.int().min(0) });

export function memoryHandlers(store: TrackerStore): TrackerHandlers<"remember" | "forget" | "listMemories"> {
  return {
    remember: (request, call) =>
      store.command(call, RememberResponse, async ({ view, append, now }) => {
        const slug = readSlug(request.slug);
        await append(...decideRemember(slug, request, await view.memories.get(view.key(slug))));
        const row = view.memories.loaded(view.key(slug));
        return { memory: row && toMemory(row, (await view.repository()).settings, now) };
      }),

    forget: (request, call) =>
      store.command(call, ForgetResponse, async ({ view, append }) => {
        const slug = readSlug(request.slug);
        await append(decideForget(slug, await view.memories.get(view.key(slug))));
        return { slug };
      }),

    listMemories(request, call) {
      const { ref, offset } = readPageToken(request.page_token, pageToken) ?? { ref: request.ref, offset: 0 };
      const needle = fold(request.q.trim());
      return readAt(store, call, ref, async (snapshot) => {
        const { settings } = await snapshot.repository();
        const memories: Memory[] = [];
        let [total, size, next_page_token] = [0, 0, ""];
        for await (const row of eachMemory(snapshot)) {
          const memory = toMemory(row, settings, Date.now());
          const matches = total >= offset && [memory.slug, memory.text].some((text) => fold(text).includes(needle));
          if (matches && size < CHARACTERS_PER_PAGE) {
            memories.push(memory);
            size += memory.text.length;
          } else if (matches) {
            next_page_token ||= writePageToken({ ref: snapshot.ref, offset: total });
          }
          total += 1;
        }
        const page = { ref: snapshot.ref, memories, total, next_page_token };
        return { ...page, stale_after_days: settings.stale_after_days, walk_truncated: false, walk_max: 0 };
      });
    },
  };
}
