import { type Kysely, sql } from "kysely";

export type AssertLocked = () => Promise<unknown>;

/**
 * Runs `work` under a named lock, or returns undefined at once if the lock is taken. The lock holds one of the pool's
 * connections, and PostgreSQL releases it when that connection ends, so a crash frees it.
 *
 * If that connection breaks, `work` keeps running while another replica may take the lock. So before each step that
 * needs the lock, `work` must call `assertLocked`, which rejects once the lock is lost.
 */
export function ifLockIsFree<Tables, Result>(
  db: Kysely<Tables>,
  name: string,
  work: (assertLocked: AssertLocked) => Promise<Result>,
): Promise<{ result: Result } | undefined> {
  const key = sql`hashtextextended(${name}, 0)`;
  return db.connection().execute(async (connection) => {
    const { rows } = await sql<{ won: boolean }>`select pg_try_advisory_lock(${key}) as won`.execute(connection);
    if (!rows[0]?.won) return undefined;
    try {
      return { result: await work(() => sql`select`.execute(connection)) };
    } finally {
      await sql`select pg_advisory_unlock(${key})`.execute(connection);
    }
  });
}
