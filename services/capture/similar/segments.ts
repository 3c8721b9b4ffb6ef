/**
 * A repository's postings are stored in a few segments, as in an LSM tree. A segment is an immutable, sorted series of
 * pages. New postings form a new segment, into which smaller ones are merged. So writes and reads touch few rows.
 */
import { type Kysely, sql, type Transaction } from "kysely";
import type { CaptureTables } from "../tables.js";
import { bytesToRead, type Entry, type Page, readEntry, readPage, writePages } from "./pages.js";
import { mergePostings, POSTING_BYTES, type Posting, type PostingLists } from "./postings.js";
import type { Term } from "./terms.js";

type Segment = Pick<CaptureTables["posting_segments"], "segment" | "bytes">;

/** Rewriting a segment of this size costs less than searching one more segment. */
const SMALL_SEGMENT_BYTES = 4096;
/** A merge processes the terms in slices of about this size, so that it needs little memory and never blocks long. */
const SLICE_BYTES = 512 * 1024;
const [LOWEST_TERM, TERM_RANGE] = [-(2 ** 31), 2 ** 32];

/** Stores new postings, and empties `lists`. The caller must be the repository's only writer. */
export async function appendPostings(
  trx: Transaction<CaptureTables>,
  repositoryId: string,
  lists: PostingLists,
): Promise<void> {
  if (lists.size === 0) return;
  const segments = await trx
    .selectFrom("posting_segments")
    .select(["segment", "bytes"])
    .where("repository_id", "=", repositoryId)
    .orderBy("segment")
    .execute();
  let freshBytes = 0;
  for (const list of lists.values()) freshBytes += list.length * POSTING_BYTES;
  const merged = segmentsToMerge(segments, freshBytes);
  const mergedIds = merged.map(({ segment }) => segment);
  const segment = (segments.at(-1)?.segment ?? 0) + 1;

  const slices = Math.max(1, Math.ceil(totalBytes(merged) / SLICE_BYTES));
  const edge = (slice: number): number => LOWEST_TERM + Math.round((TERM_RANGE * slice) / slices);
  let bytes = 0;
  // Slices go from high to low, because a page is found by its last term. Its lower terms wait in `lists` for their
  // slice.
  for (let slice = slices - 1; slice >= 0; slice--) {
    for (const entries of await takePages(trx, repositoryId, mergedIds, edge(slice), edge(slice + 1))) {
      readPage(entries, (term, postings) => {
        const known = lists.get(term);
        lists.set(term, known ? mergePostings(known, postings) : postings);
      });
    }
    const finished = takeLists(lists, edge(slice));
    await insertPages(trx, repositoryId, segment, writePages(finished));
    for (const [, list] of finished) bytes += list.length * POSTING_BYTES;
  }
  await sql`
    with merged as (delete from posting_segments where repository_id = ${repositoryId} and segment = any(${mergedIds}))
    insert into posting_segments (repository_id, segment, bytes) values (${repositoryId}, ${segment}, ${bytes})`.execute(
    trx,
  );
}

/** Reads the newest `limit` postings of each term, at a cost that does not depend on how common the term is. */
export async function readPostings(
  db: Kysely<CaptureTables>,
  repositoryId: string,
  terms: readonly Term[],
  limit: number,
): Promise<Map<Term, Entry>> {
  const { rows } = await sql<{ term: Term; entries: Buffer }>`
    select term, substring(page.entries from 1 for ${bytesToRead(limit)}::integer) as entries
    from posting_segments segment, unnest(${terms}::integer[]) term, lateral (
      select first_term, entries from posting_pages
      where repository_id = segment.repository_id and posting_pages.segment = segment.segment and last_term >= term
      order by last_term limit 1
    ) page
    where segment.repository_id = ${repositoryId} and first_term <= term`.execute(db);
  const found = new Map<Term, Entry>();
  for (const { term, entries } of rows) {
    const { issueCount, postings } = readEntry(entries, term, limit);
    const known = found.get(term) ?? { issueCount: 0, postings: [] };
    found.set(term, {
      issueCount: known.issueCount + issueCount,
      postings: mergePostings(known.postings, postings, limit),
    });
  }
  return found;
}

/** Keeps each segment larger than all later ones together, so that the number of segments grows logarithmically. */
function segmentsToMerge(segments: readonly Segment[], freshBytes: number): Segment[] {
  const first = segments.findIndex(
    ({ bytes }, index) => bytes <= Math.max(SMALL_SEGMENT_BYTES, totalBytes(segments.slice(index + 1)) + freshBytes),
  );
  return first === -1 ? [] : segments.slice(first);
}

function totalBytes(segments: readonly Segment[]): number {
  return segments.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** Removes the lists of all terms from `lowest` up, and returns them sorted by term. */
function takeLists(lists: PostingLists, lowest: Term): [Term, Posting[]][] {
  const taken: [Term, Posting[]][] = [];
  for (const term of Int32Array.from(lists.keys()).sort()) {
    if (term < lowest) continue;
    const postings = lists.get(term) ?? [];
    lists.delete(term);
    if (postings.length > 0) taken.push([term, postings]);
  }
  return taken;
}

async function takePages(
  trx: Transaction<CaptureTables>,
  repositoryId: string,
  segments: readonly number[],
  from: number,
  below: number,
): Promise<Buffer[]> {
  if (segments.length === 0) return [];
  const { rows } = await sql<{ entries: Buffer }>`
    delete from posting_pages
    where repository_id = ${repositoryId} and segment = any(${segments}) and last_term between ${from} and ${below - 1}
    returning entries`.execute(trx);
  return rows.map(({ entries }) => entries);
}

async function insertPages(
  trx: Transaction<CaptureTables>,
  repositoryId: string,
  segment: number,
  pages: readonly Page[],
): Promise<void> {
  // The pages are sent as one binary value and split in SQL, because `pg` would send an array of them as hex.
  const whole = Buffer.concat(pages.map(({ entries }) => entries));
  await sql`
    insert into posting_pages (repository_id, segment, first_term, last_term, entries)
    select ${repositoryId}, ${segment}, first_term, last_term,
      substring(${whole}::bytea from (sum(size) over (order by last_term) - size + 1)::integer for size)
    from unnest(
      ${pages.map(({ firstTerm }) => firstTerm)}::integer[],
      ${pages.map(({ lastTerm }) => lastTerm)}::integer[],
      ${pages.map(({ entries }) => entries.length)}::integer[]
    ) as page (first_term, last_term, size)`.execute(trx);
}
