import type { IndexedIssue } from "./indexed-issue.js";
import { DAY_MS, type PerField, strength } from "./scoring.js";
import { countTerms, phrasesOf, type Term } from "./terms.js";

/**
 * Records that an issue contains a term, in 48 bits: the day the issue was created (16), the issue's number (27), the
 * term's approximate strength (4), and a flag (1) for a retraction, which cancels an otherwise equal posting. So a
 * larger posting belongs to a newer issue.
 */
export type Posting = number;
export const POSTING_BYTES = 6;

/** Each list is sorted with the newest issue first. */
export type PostingLists = Map<Term, Posting[]>;

const [STRENGTH_UNIT, NUMBER_UNIT, DAY_UNIT] = [2, 2 ** 5, 2 ** 32];
const STRENGTH_STEPS = NUMBER_UNIT / STRENGTH_UNIT;
/** Fixed lengths replace the repository's averages, because a retraction must compute the same posting later. */
const TYPICAL_LENGTH: PerField = { title: 8, body: 80 };

export const dayOf = (posting: Posting): number => Math.floor(posting / DAY_UNIT);
export const numberOf = (posting: Posting): number => posting >>> 5;
export const strengthOf = (posting: Posting): number => (((posting & 31) >> 1) + 0.5) / STRENGTH_STEPS;
export const isRetraction = (posting: Posting): boolean => (posting & 1) === 1;

/** Returns the postings and retractions that update the index from `before` to `after`. New issues have no `before`. */
export function postingChanges(issues: readonly { before?: IndexedIssue; after: IndexedIssue }[]): PostingLists {
  const lists: PostingLists = new Map();
  const add = (term: Term, posting: Posting): void => {
    const list = lists.get(term);
    if (list) list.push(posting);
    else lists.set(term, [posting]);
  };
  for (const { before, after } of issues.toSorted((a, b) => baseOf(b.after) - baseOf(a.after))) {
    const [old, fresh] = [postingsOf(before), postingsOf(after)];
    for (const [term, posting] of old) if (fresh.get(term) !== posting) add(term, posting + 1);
    for (const [term, posting] of fresh) if (old.get(term) !== posting) add(term, posting);
  }
  // The lists are in order already, unless they contain retractions.
  if (issues.some(({ before }) => before)) for (const list of lists.values()) list.sort((a, b) => b - a);
  return lists;
}

/** Merges two sorted lists, up to `limit` postings. A retraction cancels its posting, and is kept if it finds none. */
export function mergePostings(a: Posting[], b: Posting[], limit = a.length + b.length): Posting[] {
  const merged: Posting[] = [];
  let [inA, inB] = [0, 0];
  while (merged.length < limit && (inA < a.length || inB < b.length)) {
    const fromA = inA < a.length ? (a[inA] as Posting) : -2;
    const fromB = inB < b.length ? (b[inB] as Posting) : -2;
    const cancels = Math.abs(fromA - fromB) === 1 && isRetraction(Math.max(fromA, fromB));
    if (cancels || fromA >= fromB) inA++;
    if (cancels || fromA < fromB) inB++;
    if (!cancels) merged.push(Math.max(fromA, fromB));
  }
  return merged;
}

/** Returns the bits that all postings of an issue share: its day and its number. */
function baseOf({ createdAt, number }: IndexedIssue): Posting {
  return Math.min(Math.max(0, Math.floor(createdAt / DAY_MS)), 0xffff) * DAY_UNIT + number * NUMBER_UNIT;
}

function postingsOf(issue: IndexedIssue | undefined): Map<Term, Posting> {
  const postings = new Map<Term, Posting>();
  if (!issue || issue.deleted) return postings;
  const { title, body } = issue.terms;
  const base = baseOf(issue);
  const length = { title: title.length, body: body.length };
  const post = (term: Term, count: PerField): void => {
    const steps = Math.floor(strength(count, length, TYPICAL_LENGTH) * STRENGTH_STEPS);
    postings.set(term, base + steps * STRENGTH_UNIT);
  };
  const [inTitle, inBody] = [countTerms([...title, ...phrasesOf(title)]), countTerms(body)];
  for (const [term, count] of inBody) post(term, { title: 0, body: count });
  for (const [term, count] of inTitle) post(term, { title: count, body: inBody.get(term) ?? 0 });
  return postings;
}
