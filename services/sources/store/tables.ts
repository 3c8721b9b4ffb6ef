import type { Generated, Kysely } from "kysely";
import type { SourceItem, SourceLabel } from "../../../libs/contracts/index.js";
import type { Migrations } from "../../../libs/server/sql/migrate.js";
import { allColumns } from "../../../libs/server/sql/row-statements.js";
import type { Fault } from "../backend.js";
import type { Kind } from "../model/item.js";
import type { Move } from "../model/status.js";

/** Names a source. One that moves to another repository starts afresh there. */
export interface SourceKey {
  readonly repository_id: string;
  readonly source: string;
}

export interface ItemKey extends SourceKey {
  readonly kind: Kind;
  readonly id: string;
}

/** An item as it was last read. */
export interface ItemRow extends ItemKey {
  readonly item: SourceItem;
  readonly digest: string;
  /** The name of the status that it was last read in, or that Muster has written since. */
  readonly status: string;
  readonly status_revision: number;
  /** It is in progress at the source because of a claim in Muster, and so a release may take that back. */
  readonly claimed: boolean;

  // The rest follows from `item`, and is stored for the filters' sake.
  readonly category: string;
  readonly project: string;
  readonly labels: readonly SourceLabel[];
  readonly label_names: readonly string[];
  readonly origins: readonly string[];
  readonly needle: string;
}

export interface EdgeRow extends ItemKey {
  readonly to_source: string;
  readonly to_kind: Kind;
  readonly to_id: string;
  readonly type: string;
}

/** A read that was cut short, and that the next one goes on with. */
export interface Progress {
  readonly started_at: number;
  readonly since: number | undefined;
  readonly resume: string;
  readonly seen: readonly string[];
  readonly faults: readonly Fault[];
}

/** Where the syncing of one source stands. Times are milliseconds since 1970, and 0 for never. */
export interface SourceRow extends SourceKey {
  readonly repository: string;
  readonly kind: string;
  /** Of the settings that decide what is read. When it changes, everything is read again. */
  readonly fingerprint: string;
  /** Of which source feeds which repository. When it changes, edges between sources are handed over again. */
  readonly routes: string;
  /** What was done in Muster before this time is not written back. Null while write_back is off. */
  readonly write_back_since: number | null;
  /** When the last read that ran to its end started, and the last full one. */
  readonly read_at: number;
  readonly full_read_at: number;
  readonly progress: Progress | null;
  readonly faults: readonly Fault[];
  readonly succeeded_at: number;
  readonly failed_at: number;
  readonly error: string;
  /** The source has asked to be left alone until then. */
  readonly paused_until: number;
}

export interface WriteRow extends ItemKey {
  readonly number: Generated<number>;
  readonly action: Move | "comment";
  /** Of the tracker's event. */
  readonly event_id: string;
  readonly correlation_id: string;
  readonly author: string;
  readonly text: string;
  readonly created_at: string;
  /** Set ahead of each attempt, so that one which a crash has cut short is known of. */
  readonly attempted_at: Generated<number>;
  readonly error: Generated<string>;
}

const ITEM_KEY_COLUMNS = ["repository_id", "source", "kind", "id"] as const;

export const ITEM_COLUMNS = allColumns<ItemRow>()(
  ...ITEM_KEY_COLUMNS,
  "item",
  "digest",
  "status",
  "status_revision",
  "claimed",
  "category",
  "project",
  "labels",
  "label_names",
  "origins",
  "needle",
);
export const EDGE_COLUMNS = allColumns<EdgeRow>()(...ITEM_KEY_COLUMNS, "to_source", "to_kind", "to_id", "type");
export const WRITE_COLUMNS = allColumns<WriteRow>()(
  ...ITEM_KEY_COLUMNS,
  "number",
  "action",
  "event_id",
  "correlation_id",
  "author",
  "text",
  "created_at",
  "attempted_at",
  "error",
);
export const SOURCE_COLUMNS = allColumns<SourceRow>()(
  "repository_id",
  "source",
  "repository",
  "kind",
  "fingerprint",
  "routes",
  "write_back_since",
  "read_at",
  "full_read_at",
  "progress",
  "faults",
  "succeeded_at",
  "failed_at",
  "error",
  "paused_until",
);

export interface SourceTables {
  items: ItemRow;
  edges: EdgeRow;
  // These three hold work in hand. They are no views, and a rebuild leaves them alone.
  sources: SourceRow;
  /** The items whose last change the tracker has yet to take. One with a `fault` it would not take. */
  undelivered: ItemKey & { fault: Generated<string> };
  pending_writes: WriteRow;
}

export type Database = Kysely<SourceTables>;

const SOURCE_KEY = `repository_id text collate "C" not null, source text collate "C" not null`;
const ITEM_KEY = `${SOURCE_KEY}, kind text collate "C" not null, id text collate "C" not null`;

export const migrations: Migrations = {
  "001-sources": `
    create table items (
      ${ITEM_KEY}, item jsonb not null, digest text not null, status text not null, status_revision integer not null,
      claimed boolean not null, category text not null, project text not null, labels jsonb not null,
      label_names text[] not null, origins text[] not null, needle text not null,
      primary key (source, kind, id, repository_id)
    );

    create table edges (
      ${ITEM_KEY}, to_source text collate "C" not null, to_kind text collate "C" not null,
      to_id text collate "C" not null, type text collate "C" not null
    );
    create index on edges (source, kind, id);
    create index on edges (to_source, to_kind, to_id);

    create table sources (
      ${SOURCE_KEY}, repository text not null, kind text not null, fingerprint text not null, routes text not null,
      write_back_since bigint, read_at bigint not null, full_read_at bigint not null, progress jsonb,
      faults jsonb not null, succeeded_at bigint not null, failed_at bigint not null, error text not null,
      paused_until bigint not null,
      primary key (source, repository_id)
    );

    create table undelivered (${ITEM_KEY}, fault text not null default '', primary key (source, kind, id, repository_id));

    create table pending_writes (
      number bigint generated always as identity primary key, ${ITEM_KEY}, action text not null,
      event_id text not null, correlation_id text not null, author text not null, text text not null,
      created_at text not null, attempted_at bigint not null default 0, error text not null default ''
    );
    create index on pending_writes (source, repository_id, number);
  `,
};
