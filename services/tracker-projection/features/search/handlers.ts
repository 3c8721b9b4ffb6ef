import { type RawBuilder, sql } from "kysely";
import { z } from "zod";
import { wordsOf } from "../../../../libs/common/text/words.js";
import type { SearchHit } from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { toCard } from "../../model/issues/messages.js";
import { readAt, type Snapshot } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";
import { commentsOf } from "../history/queries.js";
import { type Filter, matching, readFilter } from "../reading/filter.js";
import { hasAllWords, hasAnyWord, holdsText, relevance } from "./conditions.js";
import { excerptOf } from "./excerpt.js";

const MAX_QUERY_WORDS = 64;

const place = z.object({ ref: z.string(), offset: z.int().min(0) });

export function searchHandlers(store: TrackerStore): TrackerHandlers<"searchIssues"> {
  return {
    searchIssues(request, call) {
      const [filter, limit] = [readFilter(request.filter), pageLimit(request.limit, { defaultLimit: 20 })];
      const { q, words } = readQuery(request.q);
      const { ref, offset } = readPageToken(request.page_token, place) ?? { ref: request.ref, offset: 0 };
      // The closest reading that finds anything wins: all of the words, then a part of an id or title, then any word.
      const readings = words.length > 0 ? [hasAllWords(words), holdsText(q), hasAnyWord(words)] : [holdsText(q)];

      return readAt(store, call, ref, async (snapshot) => {
        let found: { key: string; total: number }[] = [];
        for (const reading of readings) {
          if (found.length === 0) found = await rank(snapshot, filter, reading, words, offset + limit);
        }
        const total = found[0]?.total ?? 0;
        const truncated = total > offset + limit;
        const next_page_token = truncated ? writePageToken({ ref: snapshot.ref, offset: offset + limit }) : "";
        const issues = await hitsOf(
          snapshot,
          found.slice(offset).map(({ key }) => key),
          new Set(words),
        );
        return { ref: snapshot.ref, issues, total, limit, truncated, next_page_token };
      });
    },
  };
}

function readQuery(text: string): { q: string; words: string[] } {
  const q = text.trim();
  if (q === "")
    throw new Refusal("invalid_argument", "The search is blank: give some words to look for.", { field: "q" });
  const words = [...new Set(wordsOf(q))];
  if (words.length > MAX_QUERY_WORDS) {
    const message = `The search has over ${MAX_QUERY_WORDS} different words: use fewer, or ask for similar issues.`;
    throw new Refusal("too_large", message, { field: "q" });
  }
  return { q, words };
}

function rank(
  snapshot: Snapshot,
  filter: Filter,
  reading: RawBuilder<boolean>,
  words: readonly string[],
  count: number,
): Promise<{ key: string; total: number }[]> {
  return matching(snapshot, filter)
    .innerJoin(snapshot.reader.table("issue_words"), "issue_words.key", "issues.key")
    .where(reading)
    .select(["issues.key", sql<number>`count(*) over ()`.as("total")])
    .orderBy(relevance(words), "desc")
    .orderBy(sql`issues.category = 'closed'`)
    .orderBy("issues.rank")
    .limit(count)
    .modifyEnd(REPLAN)
    .execute();
}

async function hitsOf(snapshot: Snapshot, keys: readonly string[], words: ReadonlySet<string>): Promise<SearchHit[]> {
  await snapshot.issues.load(keys);
  await snapshot.texts.load(keys);
  await snapshot.words.load(keys);
  const inComments = keys.filter((key) => snapshot.words.loaded(key)?.comment_words.some((word) => words.has(word)));
  const comments = await commentsOf(snapshot, inComments);
  const hits: SearchHit[] = [];
  for (const issue of keys.map((key) => snapshot.node(key))) {
    const { description, design, acceptance_criteria, notes, close_reason } = await snapshot.textsOf(issue);
    const own = comments.filter(({ issue_key }) => issue_key === issue.key).map(({ text }) => text);
    const texts = [description, design, acceptance_criteria, notes, close_reason, ...own, issue.title];
    hits.push({ ...toCard(issue), excerpt: excerptOf(texts, words) });
  }
  return hits;
}
