import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { QueueDatabase, QueueTables } from "./tables.js";

type PackRow = QueueTables["packs"];

export async function savePack(db: QueueDatabase, { repository_id, run_id, ...values }: PackRow): Promise<void> {
  await db.deleteFrom("packs").where("repository_id", "=", repository_id).where("run_id", "=", run_id).execute();
  await db
    .insertInto("packs")
    .values({ repository_id, run_id, ...values })
    .execute();
}

export function findPack(
  db: QueueDatabase,
  key: Pick<PackRow, "repository_id" | "run_id" | "tree">,
): Promise<Pick<PackRow, "pack" | "base_commit"> | undefined> {
  return db
    .selectFrom("packs")
    .select(["pack", "base_commit"])
    .where((where) => where.and(key))
    .executeTakeFirst();
}

/** Deletes the packs of the changes that leave with these events. */
export async function deletePacks(
  db: QueueDatabase,
  repositoryId: string,
  events: readonly EventBody[],
): Promise<void> {
  for (const { $case, value } of events) {
    if ($case !== "change_left_queue") continue;
    const key = { repository_id: repositoryId, run_id: value.departure?.run_id ?? "" };
    await db
      .deleteFrom("packs")
      .where((where) => where.and(key))
      .execute();
  }
}

/** Packs are compressed, so a redaction cannot search them. Without its pack, a change only holds up those behind it. */
export function discardPacks(db: QueueDatabase, repositoryId: string): Promise<unknown> {
  return db.deleteFrom("packs").where("repository_id", "=", repositoryId).execute();
}
