import { type RawBuilder, sql } from "kysely";
import type { Snapshot } from "../../store/snapshot.js";

/** The words of a search, and what is needed to look for them in `extra_words` too. */
export interface Terms {
  readonly words: readonly string[];
  /** The position that is searched. */
  readonly position: number;
  /** The issues that have one of the words in `extra_words`. */
  readonly extraKeys: readonly string[];
}

/** The keys are read first, because a subquery in the search's condition would keep it from using the index of words. */
export async function termsOf({ trx, repositoryId, position }: Snapshot, words: readonly string[]): Promise<Terms> {
  const { rows } = await sql<{ issue_key: string }>`
    select distinct issue_key from extra_words
    where repository_id = ${repositoryId} and word = any(${words}) and position <= ${position}`.execute(trx);
  return { words, position, extraKeys: rows.map(({ issue_key }) => issue_key) };
}

export function hasAllWords(terms: Terms): RawBuilder<boolean> {
  const { words, extraKeys } = terms;
  const inRow = sql<boolean>`issue_words.words @> ${words}::text[]`;
  if (extraKeys.length === 0) return inRow;
  const each = words.map((word) => hasWord(word, terms));
  return sql<boolean>`(${inRow} or issue_words.key = any(${extraKeys}) and ${sql.join(each, sql` and `)})`;
}

export function hasAnyWord({ words, extraKeys }: Terms): RawBuilder<boolean> {
  const inRow = sql<boolean>`issue_words.words && ${words}::text[]`;
  return extraKeys.length === 0 ? inRow : sql<boolean>`(${inRow} or issue_words.key = any(${extraKeys}))`;
}

/**
 * Scores a row of `issue_words`. A word scores more if it is in the title or is repeated in the texts, and less if
 * those are long, as in BM25. The constant 10 ranks an issue that has more of the words above any that has fewer.
 */
export function relevance(terms: Terms): RawBuilder<number> {
  const wordCount = sql`(cardinality(issue_words.words) + case when issue_words.has_extra_words then (
    select count(*) from (select word ${fromExtraWords(terms)} except select unnest(issue_words.words)) extra
  ) else 0 end)`;
  const scores = terms.words.map(
    (word) => sql`
      case when ${hasWord(word, terms)} then
        10
        + (${word} = any(issue_words.title_words))::integer * 5 / (0.8 + cardinality(issue_words.title_words) / 30.0::float8)
        + (1 + (${word} = any(issue_words.repeated_words))::integer) / (2 + ${wordCount} / 200.0::float8)
      else 0 end`,
  );
  return scores.length > 0 ? sql<number>`(${sql.join(scores, sql` + `)})` : sql<number>`0::float8`;
}

function hasWord(word: string, terms: Terms): RawBuilder<boolean> {
  const inRow = sql<boolean>`${word} = any(issue_words.words)`;
  if (terms.extraKeys.length === 0) return inRow;
  return sql<boolean>`(${inRow} or issue_words.has_extra_words and (select true ${fromExtraWords(terms)} and word = ${word}))`;
}

function fromExtraWords({ position }: Terms): RawBuilder<unknown> {
  return sql`from extra_words where issue_key = issue_words.key and position <= ${position}`;
}
