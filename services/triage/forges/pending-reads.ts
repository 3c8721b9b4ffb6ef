import { type Selectable, sql } from "kysely";
import { json } from "../../../libs/server/sql/stored-text.js";
import { backOff } from "../back-off.js";
import type { FeedEntry, ThreadRef } from "../forge-clients/forge.js";
import type { PendingRow, TriageDatabase } from "../store/tables.js";
import { COLUMNS } from "../store/tables.js";

export type PendingRead = Selectable<PendingRow>;

/** Word that a thread has changed. */
export interface Prompt extends ThreadRef {
  readonly entry?: FeedEntry;
  /** A webhook can be ahead of the forge's own API. */
  readonly lookTwice?: boolean;
}

const SECOND_LOOK_MS = 20_000;
const LONGEST_PAUSE_MS = 5 * 60_000;

/**
 * What is still to be read from one forge. A webhook and a feed entry both only put their thread here, and every
 * notification is named for the activity that reading it finds. That is why one activity gives one notification,
 * however it was announced, however often, and in whatever order.
 */
export class PendingReads {
  readonly #db: TriageDatabase;
  readonly #forge: string;

  constructor(db: TriageDatabase, forge: string) {
    this.#db = db;
    this.#forge = forge;
  }

  async add(prompts: readonly Prompt[]): Promise<void> {
    const rows = prompts.map(({ repository, number, isPr, entry, lookTwice = false }) => ({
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
      select distinct on (key) ${this.#forge}, key, repository, number, is_pr, entry, look_twice, ${Date.now()}::bigint
      from jsonb_populate_recordset(null::pending_reads, ${json(rows)}) order by key
      on conflict (forge, key) do update set
        entry = coalesce(nullif(excluded.entry, ''), old.entry),
        look_twice = old.look_twice or excluded.look_twice,
        due_at = case when old.failures > 0 then old.due_at else least(old.due_at, excluded.due_at) end,
        version = old.version + 1`.execute(this.#db);
  }

  due(limit: number): Promise<PendingRead[]> {
    return this.#db
      .selectFrom("pending_reads")
      .select(COLUMNS.pending_reads)
      .where("forge", "=", this.#forge)
      .where("due_at", "<=", Date.now())
      .orderBy("due_at")
      .limit(limit)
      .execute();
  }

  /** Leaves one that was prompted again while it was being read. */
  async settle({ key, version, look_twice }: PendingRead, foundNews: boolean): Promise<void> {
    const same = sql<boolean>`forge = ${this.#forge} and key = ${key} and version = ${version}`;
    if (foundNews || !look_twice) return void (await this.#db.deleteFrom("pending_reads").where(same).execute());
    const later = { look_twice: false, due_at: Date.now() + SECOND_LOOK_MS, failures: 0, problem: "" };
    await this.#db.updateTable("pending_reads").set(later).where(same).execute();
  }

  async postpone({ key, failures }: PendingRead, problem: string): Promise<void> {
    await this.#db
      .updateTable("pending_reads")
      .set({ failures: failures + 1, problem, due_at: Date.now() + backOff(failures + 1, LONGEST_PAUSE_MS) })
      .where("forge", "=", this.#forge)
      .where("key", "=", key)
      .execute();
  }

  /** Why some read has failed more than once, if one has. */
  async problem(): Promise<string | undefined> {
    const query = this.#db.selectFrom("pending_reads").select("problem").where("forge", "=", this.#forge);
    return (await query.where("failures", ">", 1).orderBy("key").limit(1).executeTakeFirst())?.problem;
  }
}
