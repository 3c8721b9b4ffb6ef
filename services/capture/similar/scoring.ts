import type { Term } from "./terms.js";

/** A number for the title, and one for the description. */
export interface PerField {
  readonly title: number;
  readonly body: number;
}

export interface IssueTerms {
  readonly title: readonly Term[];
  readonly body: readonly Term[];
}

/** Maps each term of a query to its `rarity`. */
export type Query = ReadonlyMap<Term, number>;

export const DAY_MS = 86_400_000;

/** With few issues every word looks common, so scoring assumes this many extra, unrelated issues. */
const UNRELATED_ISSUES = 20;

/** The share of a query's weight that a result must match: one average word in ten. */
const MIN_SHARED_WEIGHT = 0.1;
/** A longer query needs no more matching words than a query of this length. */
const SENTENCE_TERMS = 10;

/** Returns BM25's inverse document frequency of a term that occurs in `issueCount` out of `total` issues. */
export function rarity(issueCount: number, total: number): number {
  return Math.log((total + UNRELATED_ISSUES + 1) / (issueCount + 0.5));
}

/** Returns BM25F's term frequency score, from 0 to 1, for a term that occurs `count` times in an issue. */
export function strength(count: PerField, length: PerField, meanLength: PerField): number {
  const title = count.title && (3 * count.title) / (0.5 + (0.5 * length.title) / meanLength.title);
  const body = count.body && count.body / (0.1 + (0.9 * length.body) / meanLength.body);
  return (title + body) / (title + body + 2);
}

/** Returns how well an issue matches a whole query, from 0 to 1. */
export function relevance(query: Query, { title, body }: IssueTerms, meanLength: PerField): number {
  const length = { title: title.length, body: body.length };
  let [covered, whole] = [0, 0];
  for (const [term, weight] of query) {
    covered += weight * strength({ title: countOf(term, title), body: countOf(term, body) }, length, meanLength);
    whole += weight;
  }
  return covered / whole;
}

/** Whether an issue matches too little of a query to be suggested. The issue's length does not matter here. */
export function isNoise(query: Query, { title, body }: IssueTerms): boolean {
  let [shared, whole] = [0, 0];
  for (const [term, weight] of query) {
    if (title.includes(term) || body.includes(term)) shared += weight;
    whole += weight;
  }
  return shared < MIN_SHARED_WEIGHT * whole * Math.min(1, SENTENCE_TERMS / query.size);
}

/** Duplicates come in bursts, so an issue counts for less as it ages: 87% after a week, 45% after a year. */
export function recency(ageDays: number): number {
  return (1 + Math.max(0, ageDays) / 7) ** -0.2;
}

function countOf(term: Term, terms: readonly Term[]): number {
  let count = 0;
  for (let at = terms.indexOf(term); at !== -1; at = terms.indexOf(term, at + 1)) count++;
  return count;
}
