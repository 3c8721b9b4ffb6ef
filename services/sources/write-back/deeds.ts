import { sql, type Transaction } from "kysely";
import type { Event } from "../../../libs/contracts/index.js";
import type { SourceConfig } from "../../../libs/server/config/sources.js";
import { endpointOfIssue } from "../model/item.js";
import type { Database, SourceTables, WriteRow } from "../store/tables.js";

const ACTIONS: Readonly<Record<string, WriteRow["action"]>> = {
  issue_claimed: "claim",
  issue_released: "release",
  lease_expired: "release",
  issue_closed: "close",
  issue_reopened: "reopen",
  comment_added: "comment",
};

/** Queues what was done in Muster to the items of sources with `write_back`. A sync is another event, and so has no echo. */
export async function queueDeeds(
  trx: Transaction<SourceTables>,
  repository_id: string,
  events: readonly Event[],
): Promise<void> {
  const deeds = events.flatMap(({ id: event_id, correlation_id, body, actor, time }) => {
    const action = body && ACTIONS[body.$case];
    const item = action && "issue_id" in body.value ? endpointOfIssue(body.value.issue_id) : undefined;
    if (!action || !item || !time) return [];
    // Work that waits for its review has not been given back.
    if (body.$case === "issue_released" && body.value.status === "in_review") return [];
    const text = body.$case === "comment_added" ? body.value.text : "";
    return {
      ...item,
      repository_id,
      action,
      event_id,
      correlation_id,
      author: actor?.account ?? "",
      text,
      created_at: time.toISOString(),
    };
  });
  if (deeds.length === 0) return;
  const sources = await trx
    .selectFrom("sources")
    .select(["source", "write_back_since"])
    .where("repository_id", "=", repository_id)
    .execute();
  const since = new Map(sources.map(({ source, write_back_since }) => [source, write_back_since]));
  const wanted = deeds.filter(
    ({ source, created_at }) => Date.parse(created_at) >= (since.get(source) ?? Number.POSITIVE_INFINITY),
  );
  if (wanted.length > 0) await trx.insertInto("pending_writes").values(wanted).execute();
}

/** Notes which sources write back from now on, so that switching it on does not replay the past. */
export async function noteWriteBack(
  db: Database,
  sources: Readonly<Record<string, SourceConfig>>,
  now: number,
): Promise<void> {
  const writers = Object.entries(sources).flatMap(([name, { write_back, repository }]) =>
    write_back ? `${name} ${repository.toLowerCase()}` : [],
  );
  await sql`
    update sources set write_back_since =
      case when source || ' ' || lower(repository) = any(${writers}) then coalesce(write_back_since, ${now}) end`.execute(
    db,
  );
}
