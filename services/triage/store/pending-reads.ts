import { type Selectable, sql } from "kysely";
import { exponentialBackoff } from "../../../libs/common/retry.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import type { FeedEntry, ThreadRef } from "../model/forge/thread.js";
import type { PendingRow, TriageDatabase } from "./tables.js";

export type PendingRead = Omit<Selectable<PendingRow>, "forge" | "due_at" | "problem">;

/** A report from a webhook or the feed that a thread has changed. */
export interface ThreadChange extends ThreadRef {
  readonly entry?: FeedEntry;
  /** Set for a webhook, which can arrive before the forge's API shows the change. */
  readonly lookTwice?: boolean;
}

const SECOND_READ_DELAY_MS = 20_000;

/** The delay before a failed call to a forge is retried. */
export const forgeBackoff = exponentialBackoff(1000, 5 * 60_000);

/**
 * The queue of threads to read from one forge. Webhooks and feed entries only add to this queue. A notification's id
 * comes from the activity that the read finds, so one activity gives one notification, however often it is reported.
 */
export class PendingReads {
  constructor(
    private readonly db: TriageDatabase,
    private readonly forge: string,
  ) {}

  async add(changes: readonly ThreadChange[]): Promise<void> {
    const rows = changes.map(({ repository, number, isPr, entry, lookTwice = false }) => ({
      key: entry?.standalone ? `entry ${entry.id} ${entry.time}` : `${repository}${isPr ? "!" : "#"}${number}`,
      repository,
      number,
      is_pr: isPr,
      entry: entry ? JSON.stringify(entry) : "",
      look_twice: lookTwice,
    }));
    if (rows.length === 0) return;
    await sql`
      insert into pending_reads as old (forge, key, repository, number, is_pr, entry, look_twice, due_at)
      select distinct on (key) ${this.forge}, key, repository, number, is_pr, entry, look_twice, ${Date.now()}::bigint
      from jsonb_populate_recordset(null::pending_reads, ${json(rows)}) order by key
      on conflict (forge, key) do update set
        entry = coalesce(nullif(excluded.entry, ''), old.entry),
        look_twice = old.look_twice or excluded.look_twice,
        due_at = case when old.failures > 0 then old.due_at else least(old.due_at, excluded.due_at) end,
        version = old.version + 1`.execute(this.db);
  }

  due(limit: number): Promise<PendingRead[]> {
    return this.db
      .selectFrom("pending_reads")
      .select(["key", "repository", "number", "is_pr", "entry", "look_twice", "version", "failures"])
      .where("forge", "=", this.forge)
      .where("due_at", "<=", Date.now())
      .orderBy("due_at")
      .limit(limit)
      .execute();
  }

  /** Removes a finished read, or schedules its second read. A row that has changed during the read is left queued. */
  async complete({ key, version, look_twice }: PendingRead, foundNew: boolean): Promise<void> {
    const same = sql<boolean>`forge = ${this.forge} and key = ${key} and version = ${version}`;
    if (foundNew || !look_twice) return void (await this.db.deleteFrom("pending_reads").where(same).execute());
    const later = { look_twice: false, due_at: Date.now() + SECOND_READ_DELAY_MS, failures: 0, problem: "" };
    await this.db.updateTable("pending_reads").set(later).where(same).execute();
  }

  async postpone({ key, failures }: PendingRead, problem: string): Promise<void> {
    await this.db
      .updateTable("pending_reads")
      .set({ failures: failures + 1, problem, due_at: Date.now() + forgeBackoff({ retries: failures }) })
      .where("forge", "=", this.forge)
      .where("key", "=", key)
      .execute();
  }

  /** Returns the error of a read that has failed more than once, if there is one. */
  async problem(): Promise<string | undefined> {
    const query = this.db.selectFrom("pending_reads").select("problem").where("forge", "=", this.forge);
    return (await query.where("failures", ">", 1).orderBy("key").limit(1).executeTakeFirst())?.problem;
  }
}
