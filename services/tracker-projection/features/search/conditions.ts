import { type RawBuilder, sql } from "kysely";
import { fold } from "../../../../libs/common/text/fold.js";
import { trigramsOf } from "../../store/trigrams.js";

/** True of a row of `issue_words` whose id or title holds this text, in any letter case. No character is special. */
export function holdsText(text: string): RawBuilder<boolean> {
  const needle = fold(text);
  const trigrams = trigramsOf(needle);
  const exact = sql<boolean>`strpos(issue_words.needle, ${needle}) > 0`;
  return trigrams.length > 0 ? sql<boolean>`issue_words.trigrams @> ${trigrams}::integer[] and ${exact}` : exact;
}

export function hasAllWords(words: readonly string[]): RawBuilder<boolean> {
  return sql<boolean>`issue_words.words @> ${words}::text[]`;
}

export function hasAnyWord(words: readonly string[]): RawBuilder<boolean> {
  return sql<boolean>`issue_words.words && ${words}::text[]`;
}

/**
 * Each word counts for most in the title, and for more where the texts repeat it. A long title or text dilutes it, as
 * in BM25. The first term puts an issue that has more of the words ahead of any that has fewer.
 */
export function relevance(words: readonly string[]): RawBuilder<number> {
  const terms = words.map(
    (word) => sql`
      case when ${word} = any(issue_words.words) then
        10
        + (${word} = any(issue_words.title_words))::integer * 5 / (0.8 + cardinality(issue_words.title_words) / 30.0::float8)
        + (1 + (${word} = any(issue_words.repeated_words))::integer) / (2 + cardinality(issue_words.words) / 200.0::float8)
      else 0 end`,
  );
  return terms.length > 0 ? sql<number>`(${sql.join(terms, sql` + `)})` : sql<number>`0::float8`;
}
