import { query } from "./query.js";

/** Ends the connections that hold a named advisory lock, and returns how many there were. */
export async function endLockHolder(database: string, name: string): Promise<number> {
  // `objid` has only the lower 32 bits of a lock's key.
  const ended = await query(
    database,
    `select pg_terminate_backend(pid, 10000) from pg_locks
      where database = (select oid from pg_database where datname = current_database())
        and locktype = 'advisory' and objid::bigint = hashtextextended($1, 0) & 4294967295`,
    [name],
  );
  return ended.length;
}
