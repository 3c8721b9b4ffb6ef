import type { Generated, Kysely } from "kysely";
import type { SourceItem, SourceLabel } from "../../../libs/contracts/index.js";
import type { Migrations } from "../../../libs/server/sql/migrate.js";
import { allColumns } from "../../../libs/server/sql/row-statements.js";
import type { Write } from "../model/decide-write-back.js";
import type { Fault } from "../model/fault.js";
import type { Kind } from "../model/item.js";

/** Identifies a source. A source that is moved to another repository starts from scratch there. */
export interface SourceKey {
  readonly repository_id: string;
  readonly source: string;
}

interface ItemKey extends SourceKey {
  readonly kind: Kind;
  readonly id: string;
}

/** An item as it was last read. */
export interface ItemRow extends ItemKey {
  readonly item: SourceItem;
  readonly digest: string;
  /** The name of the status that was last read, or that Muster has written since. */
  readonly status: string;
  readonly status_revision: number;
  /** True if a claim in Muster put the item in progress at the source. Only then may a release undo that. */
  readonly claimed: boolean;

  // The remaining columns are derived from `item`, for use in filters.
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

/** The progress of an interrupted read, which the next read continues. */
export interface ReadProgress {
  readonly started_at: number;
  readonly since: number | undefined;
  readonly resume: string;
  readonly seen: readonly string[];
  readonly faults: readonly Fault[];
}

/** The sync state of one source. Times are milliseconds since 1970, and 0 means never. */
export interface SourceRow extends SourceKey {
  readonly repository: string;
  readonly kind: string;
  /** A hash of the settings that decide what is read. When it changes, everything is read again. */
  readonly fingerprint: string;
  /** A hash of which source syncs into which repository. When it changes, edges between sources are delivered again. */
  readonly routes: string;
  /** Actions in Muster from before this time are not written back. Null while `write_back` is off. */
  readonly write_back_since: number | null;
  /** The start times of the last finished read, and of the last finished full read. */
  readonly read_at: number;
  readonly full_read_at: number;
  readonly progress: ReadProgress | null;
  readonly faults: readonly Fault[];
  readonly succeeded_at: number;
  readonly failed_at: number;
  readonly error: string;
  /** The source's rate limit allows no calls until this time. */
  readonly paused_until: number;
}

export interface WriteRow extends Write, SourceKey {
  readonly number: Generated<number>;
  /** Set before each attempt, so that a retry knows of an attempt that a crash interrupted. */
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
  // The remaining tables hold work in progress. They are not views, so a rebuild leaves them alone.
  sources: SourceRow;
  /** The items whose last change has not reached the tracker. `fault` is set if the tracker refused the item. */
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
  "010-batch-numbers": "create sequence batch_numbers",
};
