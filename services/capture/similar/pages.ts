import { isRetraction, POSTING_BYTES, type Posting } from "./postings.js";
import type { Term } from "./terms.js";

/**
 * The posting lists of a range of terms, packed into one value so that a row holds about a hundred postings. Each entry
 * is the term, its `issueCount` and the length of its list, 4 bytes each, followed by the list.
 */
export interface Page {
  readonly firstTerm: Term;
  readonly lastTerm: Term;
  readonly entries: Buffer;
}

/** One term's entry in the index. */
export interface Entry {
  /** The number of issues with the term: all of its postings, including those not read, minus its retractions. */
  readonly issueCount: number;
  readonly postings: Posting[];
}

type List = readonly [Term, readonly Posting[]];

const HEADER_BYTES = 12;
/** A list that is larger than this gets a page of its own. */
const PAGE_BYTES = 1024;

/** Packs posting lists into pages. The lists must be sorted by term. */
export function writePages(lists: readonly List[]): Page[] {
  const pages: Page[] = [];
  let [gathered, bytes]: [List[], number] = [[], 0];
  for (const list of lists) {
    const size = HEADER_BYTES + list[1].length * POSTING_BYTES;
    if (bytes > 0 && bytes + size > PAGE_BYTES) {
      pages.push(writePage(gathered, bytes));
      [gathered, bytes] = [[], 0];
    }
    gathered.push(list);
    bytes += size;
  }
  return bytes > 0 ? [...pages, writePage(gathered, bytes)] : pages;
}

/** Returns how many bytes of a page must be read to get the first `postings` postings of any of its lists. */
export function bytesToRead(postings: number): number {
  return Math.max(PAGE_BYTES, HEADER_BYTES + postings * POSTING_BYTES);
}

/** Calls `visit` with each list of a page. */
export function readPage(entries: Buffer, visit: (term: Term, postings: Posting[]) => void): void {
  const page = viewOf(entries);
  for (let at = 0; at < entries.length; at = nextEntry(page, at)) visit(page.getInt32(at), postingsAt(page, at));
}

/** Reads one term's entry, with the first `limit` of its postings. The page may be truncated to {@link bytesToRead}. */
export function readEntry(entries: Buffer, term: Term, limit: number): Entry {
  const page = viewOf(entries);
  for (let at = 0; at < entries.length; at = nextEntry(page, at)) {
    if (page.getInt32(at) === term) return { issueCount: page.getInt32(at + 4), postings: postingsAt(page, at, limit) };
  }
  return { issueCount: 0, postings: [] };
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

function nextEntry(page: DataView, at: number): number {
  return at + HEADER_BYTES + page.getInt32(at + 8) * POSTING_BYTES;
}

function postingsAt(page: DataView, entry: number, limit = Number.POSITIVE_INFINITY): Posting[] {
  const postings = new Array<Posting>(Math.min(page.getInt32(entry + 8), limit));
  for (let index = 0, at = entry + HEADER_BYTES; index < postings.length; index++, at += POSTING_BYTES) {
    postings[index] = page.getUint16(at) * 2 ** 32 + page.getUint32(at + 2);
  }
  return postings;
}

function writePage(lists: readonly List[], bytes: number): Page {
  const entries = Buffer.allocUnsafe(bytes);
  const page = viewOf(entries);
  let entry = 0;
  for (const [term, postings] of lists) {
    let issueCount = 0;
    for (let index = 0, at = entry + HEADER_BYTES; index < postings.length; index++, at += POSTING_BYTES) {
      const posting = postings[index] as Posting;
      issueCount += isRetraction(posting) ? -1 : 1;
      page.setUint16(at, posting / 2 ** 32);
      page.setUint32(at + 2, posting);
    }
    page.setInt32(entry, term);
    page.setInt32(entry + 4, issueCount);
    page.setInt32(entry + 8, postings.length);
    entry = nextEntry(page, entry);
  }
  return { firstTerm: lists[0]?.[0] ?? 0, lastTerm: lists.at(-1)?.[0] ?? 0, entries };
}
