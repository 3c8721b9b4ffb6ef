import { randomUUID } from "node:crypto";
import type { Selectable } from "kysely";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import { subjectOf, type TaskProgress } from "../model/task.js";
import type { ReviewDatabase, ReviewTables } from "./tables.js";

type TaskRow = Selectable<ReviewTables["tasks"]>;

const COLUMNS = ["repository_id", "subject", "id", "account", "request_id", "held_until", "progress"] as const;

/** The hold is short, so that a caller that was killed does not block others for long. */
const HOLD_MS = 30_000;
const KEEP_MS = 24 * 3600_000;

/** A repository's tasks, on behalf of one caller. Use this class only while the stream is locked. */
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

  /** A retry of the call that took the task counts as its holder. */
  isHeldByAnother(row: TaskRow | undefined): boolean {
    return row !== undefined && row.held_until > this.now && !this.#isRetry(row);
  }

  /** A task stays with its holder after the hold expires, until another caller takes it. */
  async requireOwn(id: string): Promise<TaskRow> {
    const row = await this.db.selectFrom("tasks").select(COLUMNS).where("id", "=", id).executeTakeFirst();
    if (row?.repository_id === this.call.repository.id && row.account === this.call.actor.account) return row;
    const message = "This task is finished, or another caller has taken it over: request the review again.";
    throw new Refusal("lease_lost", message);
  }

  /** Holds the task for this caller, and returns the task id that the caller must send with its reply. */
  async take(progress: TaskProgress, before: TaskRow | undefined): Promise<string> {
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

  /** Ends the hold. Any remaining work is stored for the next caller. */
  async release({ id }: TaskRow, remaining: TaskProgress | undefined): Promise<void> {
    if (remaining) await this.#put(remaining, { id: randomUUID(), request_id: "", held_until: this.now });
    else await this.db.deleteFrom("tasks").where("id", "=", id).execute();
  }

  #isRetry({ account, request_id }: TaskRow): boolean {
    return request_id !== "" && request_id === this.call.requestId && account === this.call.actor.account;
  }

  async #put(progress: TaskProgress, hold: Pick<TaskRow, "id" | "request_id" | "held_until">): Promise<void> {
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
