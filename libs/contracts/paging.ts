import type { ZodType } from "zod";
import { Refusal } from "./refusal.js";

/** Returns the page size to use. A larger size than `max` is capped, and zero or less is refused. */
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

/** Encodes the position at which a listing stopped as an opaque token. */
export function writePageToken(place: unknown): string {
  return Buffer.from(JSON.stringify(place)).toString("base64url");
}

/** Decodes a token from {@link writePageToken}. An empty token means the first page. */
export function readPageToken<Place>(token: string, schema: ZodType<Place>): Place | undefined {
  if (token === "") return undefined;
  try {
    return schema.parse(JSON.parse(Buffer.from(token, "base64url").toString()));
  } catch (cause) {
    throw new Refusal(
      "invalid_argument",
      "page_token is not one that this call returned: pass next_page_token back unchanged, or leave it out.",
      { field: "page_token" },
      { cause },
    );
  }
}

/** Turns rows that were fetched with `limit + 1` into a page and the token for the next one. */
export function toPage<Row>(
  rows: readonly Row[],
  limit: number,
  placeOf: (row: Row) => unknown,
): { page: Row[]; next_page_token: string } {
  const page = rows.slice(0, limit);
  const last = page.at(-1);
  return { page, next_page_token: last && rows.length > limit ? writePageToken(placeOf(last)) : "" };
}
