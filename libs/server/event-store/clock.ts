import { type RawBuilder, sql } from "kysely";
import { MAX_CLOCK_SKEW_MS } from "../../domain/clock-skew.js";

/** PostgreSQL's clock, in milliseconds since 1970. */
export const DATABASE_TIME: RawBuilder<number> = sql`(extract(epoch from clock_timestamp()) * 1000)::bigint`;

/**
 * Whether a stored time was written by a clock that was ahead. PostgreSQL's clock must agree, so that one replica whose
 * own clock is behind cannot set a stream's time back.
 */
export function isInFuture(time: number, databaseTime: number): boolean {
  return time > Math.max(Date.now(), databaseTime) + MAX_CLOCK_SKEW_MS;
}
