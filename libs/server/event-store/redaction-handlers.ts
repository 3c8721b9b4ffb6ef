import { type Kysely, sql } from "kysely";
import type { RedactionServiceDefinition, TextInRepository } from "../../contracts/internal.js";
import { Redactor } from "../../domain/redaction/redactor.js";
import type { Handlers } from "../bus/call.js";
import type { EventStore } from "./event-store.js";
import { findEvents, redactEvents } from "./redact-log.js";
import { findRows, findTables, type RowConditions, redactRows } from "./redact-rows.js";
import type { View } from "./views.js";

/** A redaction searches every table that has a column `repository_id`. This says what else a service needs. */
export interface RedactionRules<Tables> {
  ownRows?(repositoryId: string): RowConditions;
  /** Returns the other streams that copy titles from this repository. */
  copyingStreams?(db: Kysely<Tables>, repositoryId: string): Promise<string[]>;
  /** Searches a table in which a text may be split over rows. Both functions work as `findRows` and `redactRows` do. */
  readonly splitTable?: {
    readonly name: string;
    find(db: Kysely<Tables>, repositoryId: string, redactor: Redactor): Promise<string[]>;
    redact(db: Kysely<Tables>, repositoryId: string, redactor: Redactor): Promise<number>;
  };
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
      const events = await findEvents(log, id, id, redactor);
      const blocked_fields = [...redactor.blockedFields];
      const found = new Map<string, string[]>();
      for (const table of await findTables(db, id, { ...rules.ownRows?.(id), requests: sql`stream_id = ${id}` }))
        found.set(table.name, await findRows(db, table, redactor));
      if (rules.splitTable) found.set(rules.splitTable.name, await rules.splitTable.find(db, id, redactor));
      const places = [
        { service, table: "events", rows: events.length, positions: events.map(({ position }) => position) },
        ...[...found].map(([table, rows]) => ({ service, table, rows: rows.length, positions: [] })),
      ];
      return {
        places: places.filter(({ rows }) => rows > 0),
        blocked_fields,
        issue_ids: distinct(events.flatMap(({ issueIds }) => issueIds)),
        run_ids: distinct([...events.map(({ runIds }) => runIds), ...found.values()].flat()),
      };
    },

    async redactLog({ target }) {
      const { id, redactor } = read(target);
      let changed = false;
      for (const streamId of await streamsOf(id)) {
        const positions = (await findEvents(log, streamId, id, redactor)).map(({ position }) => position);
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
      let rows = (await rules.splitTable?.redact(db, id, redactor)) ?? 0;
      for (const table of await findTables(db, id, { ...rules.ownRows?.(id), requests }))
        rows += await redactRows(db, table, redactor);
      return { changed: rows > 0 };
    },
  };
}

function distinct(ids: readonly string[]): string[] {
  return [...new Set(ids)].filter(Boolean);
}
