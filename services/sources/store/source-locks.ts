import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import { type AssertLocked, ifLockIsFree } from "../../../libs/server/sql/advisory-lock.js";
import type { Database } from "./tables.js";

/** Each lock holds a connection, and the work under the lock needs further connections from the same pool. */
const MAX_HELD_LOCKS = 4;
const RETRY_MS = 100;

type LockedWork<Result> = (assertLocked: AssertLocked) => Promise<Result>;

/** Lets one replica at a time work on a source. */
export class SourceLocks {
  readonly #limit = pLimit(MAX_HELD_LOCKS);

  constructor(private readonly db: Database) {}

  /** Returns undefined without running `work` if the lock is taken. */
  ifFree<Result>(source: string, work: LockedWork<Result>): Promise<{ result: Result } | undefined> {
    return this.#limit(() => ifLockIsFree(this.db, `sources:source ${source}`, work));
  }

  async whenFree<Result>(source: string, signal: AbortSignal, work: LockedWork<Result>): Promise<Result> {
    for (;;) {
      const done = await this.ifFree(source, work);
      if (done) return done.result;
      await delay(RETRY_MS, undefined, { signal });
    }
  }
}
