import type { Generated, Kysely } from "kysely";
import { allColumns, type Table } from "../../../libs/server/sql/row-statements.js";
import { EdgeRow } from "../model/rows/edge.js";
import { type ClosedItemRow, JobRow, RunRow } from "../model/rows/fleet.js";
import type { HistoryRow } from "../model/rows/history.js";
import {
  type ExtraWordRow,
  IdCounterRow,
  IssueRow,
  type PastExpiryRow,
  RecordRow,
  TextsRow,
  WordsRow,
} from "../model/rows/issue.js";
import { PlanRow } from "../model/rows/plan.js";
import { MemoryRow, RepositoryRow, TagRow } from "../model/rows/repository.js";

/** The row class of each table that keeps its old versions. */
const VERSIONED_ROWS = {
  repositories: RepositoryRow,
  id_counters: IdCounterRow,
  issues: IssueRow,
  issue_texts: TextsRow,
  issue_words: WordsRow,
  edges: EdgeRow,
  records: RecordRow,
  memories: MemoryRow,
  tags: TagRow,
  jobs: JobRow,
  runs: RunRow,
  plans: PlanRow,
};

export type VersionedName = keyof typeof VERSIONED_ROWS;
export type VersionedTables = { [Name in VersionedName]: InstanceType<(typeof VERSIONED_ROWS)[Name]> };

export const VERSIONED_TABLES = Object.keys(VERSIONED_ROWS) as VersionedName[];

export const TABLES = Object.fromEntries(
  Object.entries(VERSIONED_ROWS).map(([name, Row]): [string, Table] => [
    name,
    { name, columns: Object.keys(new Row("")) },
  ]),
) as Readonly<Record<VersionedName, Table>>;

export const HISTORY_COLUMNS = allColumns<HistoryRow>()(
  ...(["repository_id", "position", "part", "issue_key", "at", "kind", "event", "event_id"] as const),
  ...(["actor", "agent", "run_id", "summary", "text", "created_at", "echo"] as const),
);

export const EXTRA_WORD_COLUMNS = allColumns<ExtraWordRow>()("repository_id", "issue_key", "word", "position");

export const PAST_EXPIRY_COLUMNS = allColumns<PastExpiryRow>()(
  "key",
  "of_run",
  "since",
  "until",
  "ttl_ms",
  "expires_at",
);

export const CLOSED_ITEM_COLUMNS = allColumns<ClosedItemRow>()("key", "repository_id", "merged", "merge_commit");

/** A line of a file that is being imported. */
export interface StagedRecord {
  /** A random id for this import. It has nothing to do with a worker's run. */
  run: string;
  kind: "issue" | "memory";
  key: string;
  record: string;
  size: number;
  live: boolean;
  status: string;
  /** The keys that the issue's edges point at, and those of them that the issue waits for. */
  targets: string[];
  awaited: string[];
  staged_at: number;
}

export const STAGED_COLUMNS = allColumns<StagedRecord>()(
  ...(["run", "kind", "key", "record", "size", "live", "status", "targets", "awaited", "staged_at"] as const),
);

export interface TrackerTables extends VersionedTables {
  /** `until` is the position at which a comment was edited or deleted. */
  history: HistoryRow & { until: Generated<number | null> };
  extra_words: ExtraWordRow;
  /** Filled from triage's events by `followTriage`. */
  endings: ClosedItemRow;
  // These three tables hold pending work. They are not built from events, so a rebuild does not touch them.
  stale_mirrors: { id: Generated<number>; mirror_key: string };
  import_parts: { import_key: string; part: number; data: Buffer; staged_at: number };
  import_records: StagedRecord;
}

export type TrackerDatabase = Kysely<TrackerTables>;
