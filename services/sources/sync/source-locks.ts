import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import { ifLockIsFree } from "../../../libs/server/sql/advisory-lock.js";
import type { Database } from "../store/tables.js";

/** Each lock keeps a connection, and the work under it needs more of the pool. */
const LOCKS_AT_ONCE = 4;
const RETRY_MS = 100;

/** Lets one replica at a time work on a source. */
export class SourceLocks {
  readonly #db: Database;
  readonly #limit = pLimit(LOCKS_AT_ONCE);

  constructor(db: Database) {
    this.#db = db;
  }

  /** Gives undefined, and runs nothing, if another has the lock. */
  ifFree<Result>(source: string, work: () => Promise<Result>): Promise<{ result: Result } | undefined> {
    return this.#limit(() => ifLockIsFree(this.#db, `sources:source ${source}`, work));
  }

  async whenFree<Result>(source: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    for (;;) {
      const done = await this.ifFree(source, work);
      if (done) return done.result;
      await delay(RETRY_MS, undefined, { signal });
    }
  }
}
