import { type Kysely, sql } from "kysely";
import { Event } from "../../contracts/index.js";
import { copiesTitleFrom } from "../../domain/redaction/copied-title.js";
import type { Redactor } from "../../domain/redaction/redactor.js";
import { asLog, type EventStore } from "./event-store.js";
import type { LogTables } from "./log-tables.js";
import { readEvents } from "./read-log.js";
import type { View } from "./views.js";

/** An event that holds the text, and the issues and runs that it is about. */
export interface FoundEvent {
  readonly position: number;
  readonly issueIds: string[];
  readonly runIds: string[];
}

/** Returns a stream's events that hold the text. In another repository's stream, only copies count. */
export async function findEvents(
  log: Kysely<LogTables>,
  streamId: string,
  repositoryId: string,
  redactor: Redactor,
): Promise<FoundEvent[]> {
  const found: FoundEvent[] = [];
  for (let after = 0; ; ) {
    const page = await readEvents(log, streamId, after);
    if (page.length === 0) return found;
    after += page.length;
    for (const { event } of page) {
      const isOwn = streamId === repositoryId || copiesTitleFrom(event, repositoryId);
      if (!isOwn || redactor.redact(event) === event) continue;
      const { position, body } = event;
      found.push({ position, issueIds: valuesOf(body, "issue_id"), runIds: valuesOf(body, "run_id") });
    }
  }
}

/** The texts of a message's fields that have this name, at any depth. */
function valuesOf(message: unknown, field: string): string[] {
  if (typeof message !== "object" || message === null || message instanceof Uint8Array) return [];
  return Object.entries(message).flatMap(([name, value]) =>
    name === field && typeof value === "string" ? value : valuesOf(value, field),
  );
}

/**
 * Rewrites events, and rebuilds the stream's views in the same transaction. That also removes what was derived from the
 * text, such as its words in an index.
 */
export async function redactEvents<Tables, StreamView extends View>(
  store: EventStore<Tables, StreamView>,
  streamId: string,
  positions: readonly number[],
  redactor: Redactor,
): Promise<void> {
  const streams = store.log.selectFrom("streams").select(["id", "repository as full_name"]);
  await store.rebuildStream(await streams.where("id", "=", streamId).executeTakeFirstOrThrow(), async ({ trx }) => {
    for (const position of positions) {
      // The event is read again under the lock, because another redaction may have rewritten it.
      for (const { event } of await readEvents(asLog(trx), streamId, position - 1, 1)) {
        const envelope = Buffer.from(Event.encode(redactor.redact(event)).finish());
        await sql`
          update events set envelope = ${envelope}, size = ${envelope.length}
          where stream_id = ${streamId} and position = ${position}`.execute(trx);
      }
    }
    await sql`update streams set redacted_events = redacted_events + ${positions.length} where id = ${streamId}`.execute(
      trx,
    );
  });
}
