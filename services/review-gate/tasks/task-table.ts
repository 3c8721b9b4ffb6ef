import { randomUUID } from "node:crypto";
import type { Selectable } from "kysely";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import type { ReviewDatabase, ReviewTables } from "../tables.js";
import { type Progress, subjectOf } from "./task.js";

export type TaskRow = Selectable<ReviewTables["tasks"]>;

const COLUMNS = ["repository_id", "subject", "id", "account", "request_id", "held_until", "progress"] as const;

/** Short, so that a caller that was killed holds nobody up for long. */
const HOLD_MS = 30_000;
const KEEP_MS = 24 * 3600_000;

/** A repository's tasks, as one caller sees them. Use it under the stream's lock. */
export class TaskTable {
  constructor(
    private readonly db: ReviewDatabase,
    private readonly call: Call,
    private readonly now: number,
  ) {}

  find(subject: string): Promise<TaskRow | undefined> {
    const rows = this.db.selectFrom("tasks").select(COLUMNS).where("repository_id", "=", this.call.repository.id);
    return rows.where("subject", "=", subject).executeTakeFirst();
  }

  /** A retry of the call that took a task gets it again. */
  isHeldByAnother(row: TaskRow | undefined): boolean {
    return row !== undefined && row.held_until > this.now && !this.#isRetry(row);
  }

  /** A task stays its holder's after its time is up, until another caller takes it. */
  async requireOwn(id: string): Promise<TaskRow> {
    const row = await this.db.selectFrom("tasks").select(COLUMNS).where("id", "=", id).executeTakeFirst();
    if (row?.repository_id === this.call.repository.id && row.account === this.call.actor.account) return row;
    throw new Refusal(
      "lease_lost",
      "This task is finished, or another caller has taken it over: request the review again.",
    );
  }

  /** Gives the id that the caller holds the task by. */
  async take(progress: Progress, before: TaskRow | undefined): Promise<string> {
    const id = before && this.#isRetry(before) ? before.id : randomUUID();
    await this.#put(progress, { id, request_id: this.call.requestId, held_until: this.now + HOLD_MS });
    return id;
  }

  async renew({ id }: TaskRow): Promise<void> {
    await this.db
      .updateTable("tasks")
      .set({ held_until: this.now + HOLD_MS })
      .where("id", "=", id)
      .execute();
  }

  /** Ends the hold, and leaves what remains to whoever asks next. */
  async release({ id }: TaskRow, remaining: Progress | undefined): Promise<void> {
    if (remaining) await this.#put(remaining, { id: randomUUID(), request_id: "", held_until: this.now });
    else await this.db.deleteFrom("tasks").where("id", "=", id).execute();
  }

  #isRetry({ account, request_id }: TaskRow): boolean {
    return request_id !== "" && request_id === this.call.requestId && account === this.call.actor.account;
  }

  async #put(progress: Progress, hold: Pick<TaskRow, "id" | "request_id" | "held_until">): Promise<void> {
    const values = { ...hold, account: this.call.actor.account, progress: json(progress) };
    await this.db
      .insertInto("tasks")
      .values({ repository_id: this.call.repository.id, subject: subjectOf(progress), ...values })
      .onConflict((conflict) => conflict.columns(["repository_id", "subject"]).doUpdateSet(values))
      .execute();
  }
}

export async function pruneTasks(db: ReviewDatabase, now: number): Promise<void> {
  await db
    .deleteFrom("tasks")
    .where("held_until", "<", now - KEEP_MS)
    .execute();
}
