import type { ZodType } from "zod";
import { Refusal } from "./refusal.js";

/** The page size to apply. A larger one than `most` is answered at `most`; zero or less is refused. */
export function pageLimit(requested: number | undefined, { defaultLimit = 200, max = 500 } = {}): number {
  if (requested === undefined) return defaultLimit;
  if (requested <= 0) {
    throw new Refusal(
      "invalid_argument",
      `limit is ${requested}: give 1 or more, or leave it out for ${defaultLimit}.`,
      {
        field: "limit",
      },
    );
  }
  return Math.min(requested, max);
}

/** Wraps where a listing stopped as an opaque token. */
export function writePageToken(place: unknown): string {
  return Buffer.from(JSON.stringify(place)).toString("base64url");
}

/** Unwraps a token from {@link writePageToken}. An empty one means the first page. */
export function readPageToken<Place>(token: string, schema: ZodType<Place>): Place | undefined {
  if (token === "") return undefined;
  try {
    return schema.parse(JSON.parse(Buffer.from(token, "base64url").toString()));
  } catch (cause) {
    throw new Refusal(
      "invalid_argument",
      "page_token is not one that this call gave out: pass next_page_token back unchanged, or leave it out.",
      { field: "page_token" },
      { cause },
    );
  }
}

/** Cuts rows that were fetched with one to spare down to a page. */
export function toPage<Row>(
  rows: readonly Row[],
  limit: number,
  placeOf: (row: Row) => unknown,
): { page: Row[]; next_page_token: string } {
  const page = rows.slice(0, limit);
  const last = page.at(-1);
  return { page, next_page_token: last && rows.length > limit ? writePageToken(placeOf(last)) : "" };
}
