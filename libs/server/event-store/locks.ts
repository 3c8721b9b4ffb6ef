import { sql, type Transaction } from "kysely";
import { DEFER } from "../sql/compiler.js";
import { isLockFailure } from "../sql/errors.js";
import type { Locks, StreamName } from "./session.js";

/** How long a command may hold up its own stream while it waits for another lock. */
export const LOCK_WAIT_MS = 200;
/** The limit for that wait, which grows for a command that has already waited or run for a long time. */
export const MAX_LOCK_WAIT_MS = 2_000;

/** A lock was not granted in time. The store rolls the command back, and runs it again once `streams` are free. */
export class LockBusy extends Error {
  constructor(
    readonly streams: readonly string[],
    cause: unknown,
  ) {
    super("a lock is held by another transaction", { cause });
  }
}

/** `on conflict do update` locks the existing row even though its `where` prevents the update. */
export async function lockOrCreate<Tables>(trx: Transaction<Tables>, stream: StreamName): Promise<void> {
  await sql`
    insert into streams (id, repository) values (${stream.id}, ${stream.full_name})
    on conflict (id) do update set head = 0 where false ${DEFER}`.execute(trx);
}

/** Takes the named locks, and then the streams' locks in id order. It throws `LockBusy` if one takes over `waitMs`. */
export async function lockAll<Tables>(
  trx: Transaction<Tables>,
  { service, stream }: { service: string; stream: StreamName },
  { named = [], streams = [] }: Locks,
  waitMs: number,
): Promise<void> {
  const ids = [...new Set([stream.id, ...streams])].sort();
  await sql`select set_config('lock_timeout', ${String(Math.round(waitMs))}, true) ${DEFER}`.execute(trx);
  for (const name of named.toSorted()) {
    await sql`select pg_advisory_xact_lock(hashtextextended(${`${service}:${name}`}, 0)) ${DEFER}`.execute(trx);
  }
  for (const id of ids) {
    if (id === stream.id) await lockOrCreate(trx, stream);
    else await sql`select from streams where id = ${id} for no key update ${DEFER}`.execute(trx);
  }
  await sql`set local lock_timeout to default`
    .execute(trx)
    .catch((error: unknown) => Promise.reject(isLockFailure(error) ? new LockBusy(ids, error) : error));
}
