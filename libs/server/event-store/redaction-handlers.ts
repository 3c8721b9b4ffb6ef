import { type Kysely, sql } from "kysely";
import type { RedactionServiceDefinition, TextInRepository } from "../../contracts/internal.js";
import { Redactor } from "../../domain/redaction/redactor.js";
import type { Handlers } from "../bus/call.js";
import type { EventStore } from "./event-store.js";
import { findEvents, redactEvents } from "./redact-log.js";
import { countRows, findTables, type RowConditions, redactRows } from "./redact-rows.js";
import type { View } from "./views.js";

/** A redaction searches every table that has a column `repository_id`. This says what else a service needs. */
export interface RedactionRules<Tables> {
  ownRows?(repositoryId: string): RowConditions;
  /** Returns the other streams that copy titles from this repository. */
  copyingStreams?(db: Kysely<Tables>, repositoryId: string): Promise<string[]>;
  /** Deletes what cannot be searched, such as compressed data. */
  discard?(db: Kysely<Tables>, repositoryId: string): Promise<unknown>;
}

interface Parts<Tables> {
  readonly rules: RedactionRules<Tables>;
  readonly rebuildFollowers: ((streamId: string) => Promise<void>) | undefined;
  /** Publishes the events that wait in memory, which may still hold the text. */
  publish(): Promise<void>;
}

export function redactionHandlers<Tables, StreamView extends View>(
  store: EventStore<Tables, StreamView>,
  { rules, rebuildFollowers, publish }: Parts<Tables>,
): Handlers<typeof RedactionServiceDefinition> {
  const { db, log, service } = store;
  const read = (target: TextInRepository | undefined): { id: string; redactor: Redactor } => {
    if (!target?.text) throw new Error("a redaction has no text");
    return { id: target.repository_id, redactor: new Redactor(target.text, target.redaction_id) };
  };
  const streamsOf = async (id: string): Promise<string[]> => [id, ...((await rules.copyingStreams?.(db, id)) ?? [])];

  return {
    async findText({ target }) {
      const { id, redactor } = read(target);
      const positions = await findEvents(log, id, id, redactor);
      const blocked_fields = [...redactor.blockedFields];
      const places = [{ service, table: "events", rows: positions.length, positions }];
      for (const table of await findTables(db, id, { ...rules.ownRows?.(id), requests: sql`stream_id = ${id}` }))
        places.push({ service, table: table.name, rows: await countRows(db, table, redactor), positions: [] });
      return { places: places.filter(({ rows }) => rows > 0), blocked_fields };
    },

    async redactLog({ target }) {
      const { id, redactor } = read(target);
      let changed = false;
      for (const streamId of await streamsOf(id)) {
        const positions = await findEvents(log, streamId, id, redactor);
        if (positions.length > 0) await redactEvents(store, streamId, positions, redactor);
        changed ||= positions.length > 0;
      }
      await publish();
      return { changed };
    },

    async rebuildFollowers({ repository_id }) {
      await rebuildFollowers?.(repository_id);
      return {};
    },

    async redactTables({ target }) {
      const { id, redactor } = read(target);
      await rules.discard?.(db, id);
      // A response that an earlier version stored names no stream.
      const requests = sql`stream_id = any(${["", ...(await streamsOf(id))]})`;
      let rows = 0;
      for (const table of await findTables(db, id, { ...rules.ownRows?.(id), requests }))
        rows += await redactRows(db, table, redactor);
      return { changed: rows > 0 };
    },
  };
}
