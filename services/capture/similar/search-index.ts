import type { Kysely } from "kysely";
import type { SimilarIssue } from "../../../libs/contracts/index.js";
import { withoutBoilerplate } from "../drafting/description.js";
import type { CaptureTables } from "../tables.js";
import { readIssues } from "./issue-rows.js";
import type { Entry } from "./pages.js";
import { dayOf, isRetraction, numberOf, strengthOf } from "./postings.js";
import { DAY_MS, isNoise, rarity, recency, relevance } from "./scoring.js";
import { readPostings } from "./segments.js";
import { phrasesOf, termsOf } from "./terms.js";
import { readTotals, type Totals } from "./totals.js";

// These limits bound the cost of a search, whatever the size of the repository.
const MAX_QUERY_TERMS = 48;
const MAX_QUERY_PHRASES = 6;
const POSTINGS_PER_SEARCH = 3000;
const SPARE_CANDIDATES = 25;

/**
 * Returns the issues most similar to a text, best first. Postings give a rough ranking, and the top candidates are then
 * scored exactly. Ages count from the repository's newest issue, so an old imported tracker ranks as it once did.
 */
export async function searchIndex(
  db: Kysely<CaptureTables>,
  repositoryId: string,
  text: string,
  limit: number,
): Promise<SimilarIssue[]> {
  const sequence = termsOf(withoutBoilerplate(text));
  const terms = [...new Set(sequence)].slice(0, MAX_QUERY_TERMS);
  if (terms.length === 0) return [];
  const totals = await readTotals(db, repositoryId);
  if (totals.issues === 0) return [];

  const sought = [...new Set([...terms, ...phrasesOf(sequence.slice(0, MAX_QUERY_PHRASES + 1))])];
  const found = await readPostings(db, repositoryId, sought, Math.ceil(POSTINGS_PER_SEARCH / terms.length));
  const candidates = shortlist([...found.values()], totals, limit + SPARE_CANDIDATES);
  if (candidates.length === 0) return [];

  const query = new Map(terms.map((term) => [term, rarity(found.get(term)?.issueCount ?? 0, totals.issues)]));
  const meanLength = { title: totals.title_length / totals.issues, body: totals.body_length / totals.issues };
  return (await readIssues(db, repositoryId, "number", candidates))
    .filter((issue) => !issue.deleted && !isNoise(query, issue.terms))
    .map((issue) => {
      const ageDays = (totals.newest_created_at - issue.createdAt) / DAY_MS;
      const score = relevance(query, issue.terms, meanLength) * recency(ageDays);
      return { id: issue.id, title: issue.title, status: issue.status, score };
    })
    .sort((a, b) => b.score - a.score || (a.id < b.id ? -1 : 1))
    .slice(0, limit)
    .map((similar) => ({ ...similar, score: Number(similar.score.toPrecision(4)) }));
}

/** Returns the numbers of the `size` issues that rank highest by their postings alone. */
function shortlist(found: readonly Entry[], totals: Totals, size: number): number[] {
  const candidates = new Map<number, { number: number; day: number; score: number }>();
  for (const { issueCount, postings } of found) {
    const weight = rarity(issueCount, totals.issues);
    for (const posting of postings) {
      if (isRetraction(posting)) continue;
      const [number, score] = [numberOf(posting), weight * strengthOf(posting)];
      const known = candidates.get(number);
      if (known) known.score += score;
      else candidates.set(number, { number, day: dayOf(posting), score });
    }
  }
  const newestDay = Math.floor(totals.newest_created_at / DAY_MS);
  const best: { number: number; score: number }[] = [];
  for (const candidate of candidates.values()) {
    // Few of the thousands of candidates are kept, so most are rejected before their recency is computed.
    const minScore = best[size - 1]?.score ?? 0;
    if (candidate.score <= minScore) continue;
    const score = candidate.score * recency(newestDay - candidate.day);
    if (score <= minScore) continue;
    best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { number: candidate.number, score });
    best.length = Math.min(best.length, size);
  }
  return best.map(({ number }) => number);
}
