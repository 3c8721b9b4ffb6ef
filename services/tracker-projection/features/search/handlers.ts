import { type RawBuilder, sql } from "kysely";
import { z } from "zod";
import { wordsOf } from "../../../../libs/common/text/words.js";
import type { SearchHit } from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { invalidField } from "../../model/arguments.js";
import { type Filter, readFilter } from "../../model/issues/filter.js";
import { toCard } from "../../model/issues/messages.js";
import { checkFilter, containsText, matching } from "../../store/issue-filter.js";
import { searchableTexts } from "../../store/projections/words.js";
import { readAt, type Snapshot } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";
import { commentsOf } from "../history/queries.js";
import { hasAllWords, hasAnyWord, relevance, type Terms, termsOf } from "./conditions.js";
import { excerptOf } from "./excerpt.js";

const MAX_QUERY_WORDS = 64;

const pageToken = z.object({ ref: z.string(), offset: z.int().min(0) });

export function searchHandlers(store: TrackerStore): TrackerHandlers<"searchIssues"> {
  return {
    searchIssues(request, call) {
      const [filter, limit] = [readFilter(request.filter), pageLimit(request.limit, { defaultLimit: 20 })];
      const { q, words } = readQuery(request.q);
      const { ref, offset } = readPageToken(request.page_token, pageToken) ?? { ref: request.ref, offset: 0 };
      return readAt(store, call, ref, async (snapshot) => {
        await checkFilter(snapshot, filter);
        const terms = await termsOf(snapshot, words);
        // The first condition that matches anything is used: all words, then a substring of the id or title, then any
        // word.
        const conditions =
          words.length > 0 ? [hasAllWords(terms), containsText(q), hasAnyWord(terms)] : [containsText(q)];
        let found: { key: string; total: number }[] = [];
        for (const condition of conditions) {
          if (found.length === 0) found = await rank(snapshot, filter, condition, terms, offset + limit);
        }
        const total = found[0]?.total ?? 0;
        const truncated = total > offset + limit;
        const next_page_token = truncated ? writePageToken({ ref: snapshot.ref, offset: offset + limit }) : "";
        const keys = found.slice(offset).map(({ key }) => key);
        const issues = await hitsOf(snapshot, keys, terms);
        return { ref: snapshot.ref, issues, total, limit, truncated, next_page_token };
      });
    },
  };
}

function readQuery(text: string): { q: string; words: string[] } {
  const q = text.trim();
  if (q === "") throw invalidField("q", "The search is blank: give some words to look for.");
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
  condition: RawBuilder<boolean>,
  terms: Terms,
  count: number,
): Promise<{ key: string; total: number }[]> {
  return matching(snapshot, filter)
    .innerJoin(snapshot.table("issue_words"), "issue_words.key", "issues.key")
    .where(condition)
    .select(["issues.key", sql<number>`count(*) over ()`.as("total")])
    .orderBy(relevance(terms), "desc")
    .orderBy(sql`issues.category = 'closed'`)
    .orderBy("issues.rank")
    .limit(count)
    .modifyEnd(REPLAN)
    .execute();
}

async function hitsOf(snapshot: Snapshot, keys: readonly string[], terms: Terms): Promise<SearchHit[]> {
  const [words, extraKeys] = [new Set(terms.words), new Set(terms.extraKeys)];
  await snapshot.issues.load(keys);
  await snapshot.texts.load(keys);
  await snapshot.words.load(keys);
  const inComments = keys.filter(
    (key) => extraKeys.has(key) || snapshot.words.loaded(key)?.comment_words.some((word) => words.has(word)),
  );
  const comments = await commentsOf(snapshot, inComments);
  const hits: SearchHit[] = [];
  for (const issue of keys.map((key) => snapshot.node(key))) {
    const own = comments.filter(({ issue_key }) => issue_key === issue.key).map(({ text }) => text);
    const texts = [...searchableTexts(await snapshot.textsOf(issue)), ...own, issue.title];
    hits.push({ ...toCard(issue), excerpt: excerptOf(texts, words) });
  }
  return hits;
}
