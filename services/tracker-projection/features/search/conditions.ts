import { type RawBuilder, sql } from "kysely";

export function hasAllWords(words: readonly string[]): RawBuilder<boolean> {
  return sql<boolean>`issue_words.words @> ${words}::text[]`;
}

export function hasAnyWord(words: readonly string[]): RawBuilder<boolean> {
  return sql<boolean>`issue_words.words && ${words}::text[]`;
}

/**
 * Scores a row of `issue_words`. A word scores more if it is in the title or is repeated in the texts, and less if
 * those are long, as in BM25. The constant 10 ranks an issue that has more of the words above any that has fewer.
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
