const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d)(\.\d+)?([Zz]|[+-]\d\d:\d\d)$/;
/** A time in UTC on a day that every month has. Most times are like this, and checking the others is slow. */
const SURELY_NORMAL =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?Z$/;

/** Normalizes an RFC 3339 time to UTC, with up to nine decimals. Returns undefined if the text is invalid. */
export function readTime(text: string): string | undefined {
  if (SURELY_NORMAL.test(text)) return text;
  const [, date, clock, decimals = "", zone = ""] = RFC_3339.exec(text) ?? [];
  const instant = new Date(`${date}T${clock}${zone.toUpperCase()}`);
  // `Date` accepts the 30th of February, and rolls it over into March.
  if (Number.isNaN(instant.getTime()) || !new Date(`${date}T00:00:00Z`).toISOString().startsWith(date ?? "")) {
    return undefined;
  }
  const utc = instant.toISOString();
  return /^\d/.test(utc) ? `${utc.slice(0, 19)}${decimals.slice(0, 10)}Z` : undefined;
}

/** Like `readTime`, but also accepts a bare date, as midnight UTC. */
export function readTimeOrDate(text: string): string | undefined {
  return readTime(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00:00Z` : text);
}

/** What beads writes for a time that is not set. */
export const ZERO_TIME = "0001-01-01T00:00:00Z";
