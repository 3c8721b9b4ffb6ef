import type { Generated, Kysely } from "kysely";
import type { RunProgress } from "../../../libs/contracts/index.js";
import type { Migrations } from "../../../libs/server/sql/migrate.js";
import { STATISTICS_MIGRATION } from "./statistics-tables.js";

/** None of this comes from events, so a rebuild leaves it alone. Times are milliseconds since 1970. */
export interface RunsTables {
  transcripts: {
    run_id: string;
    repository_id: string;
    /** The position at which the last entry ends. */
    length: Generated<number>;
    /** The storage that all batches have taken, including those that were deleted since. */
    stored: Generated<number>;
    progress: RunProgress | null;
    /** The worker has said that nothing follows. */
    closed: Generated<boolean>;
    /** When the tracker last confirmed that the run may write. */
    checked_at: number;
    updated_at: number;
    diff_saved_at: Generated<string>;
  };
  batches: {
    run_id: string;
    start_position: number;
    end_position: number;
    /** The transcript's `stored`, with this batch. */
    stored: number;
    /** An encoded `ReadTranscriptResponse` that has only entries. */
    entries: Buffer;
  };
  /** `diff` is an encoded `RunDiff`. */
  diffs: { run_id: string; diff: Buffer };
}

export type RunsDatabase = Kysely<RunsTables>;

export const runsMigrations: Migrations = {
  // updated_at has no index, so that an append updates its row in place. Only the expiry job scans by it.
  "001-transcripts": `
    create table transcripts (
      run_id text collate "C" primary key,
      repository_id text collate "C" not null,
      length bigint not null default 0,
      stored bigint not null default 0,
      progress jsonb,
      closed boolean not null default false,
      checked_at bigint not null,
      updated_at bigint not null,
      diff_saved_at text not null default ''
    ) with (fillfactor = 70);

    create table batches (
      run_id text collate "C" not null references transcripts on delete cascade,
      start_position bigint not null,
      end_position bigint not null,
      stored bigint not null,
      entries bytea not null,
      primary key (run_id, end_position)
    );

    create table diffs (
      run_id text collate "C" primary key references transcripts on delete cascade,
      diff bytea not null
    );
  `,
  "008-statistics": STATISTICS_MIGRATION,
};
