import type { Generated } from "kysely";
import type {
  FarEndState,
  FleetLimits,
  IssueOrigin,
  Job,
  Pause,
  Run,
  RunnerOutage,
  Spending,
  TrackerSettings,
} from "../../../libs/contracts/index.js";
import { allColumns } from "../../../libs/server/sql/row-statements.js";

/** A row of a view that keeps its past. Once superseded, it moves to `<table>_past` with an `until`. */
export interface VersionedRow {
  readonly key: string;
  readonly repository_id: string;
  /** The position from which it holds. */
  readonly since: number;
}

/** A repository's settings and its kept counts. The key is its id. */
export interface RepositoryRow extends VersionedRow {
  readonly settings: TrackerSettings;
  readonly open: number;
  readonly in_progress: number;
  readonly closed: number;
  readonly ready: number;
  /** When its newest issue was created, in microseconds. */
  readonly last_created: number;
  /** Null until a run, a pause or a limit has been recorded. */
  readonly fleet: FleetState | null;
}

/** All that decides whether a run may start. */
export interface FleetState {
  readonly pause: Pause | null;
  readonly limits: FleetLimits;
  /** On the last day on which anything was. */
  readonly spent: Spending;
  readonly running: number;
  /** Absent until a runner has failed. */
  readonly outages?: readonly RunnerOutage[];
}

/** The highest number that any id with one prefix has had. */
export interface IdCounterRow extends VersionedRow {
  readonly highest: string;
}

export type Category = "open" | "in_progress" | "closed";

export interface LeaseState {
  readonly hash: string;
  readonly account: string;
  readonly agent: string;
  readonly ttl_ms: number;
  readonly expires_at: string;
  readonly assignee: string;
  readonly previous_assignee: string;
}

export type TallyName =
  | "blockers"
  | "blocked_parents"
  | "deferred_parents"
  | "active_children"
  | "closed_children"
  | "waiter_priorities"
  | "child_priorities"
  | "waiters"
  | "pressure";

/** How many neighbours send each signal, by its level. See `readiness/signals.ts`. */
export type Tallies = Readonly<Partial<Record<TallyName, readonly number[]>>>;

/**
 * A node of the graph. Beside issues, there is one for each id that edges point at and no issue has, and one that
 * mirrors each far end in another repository. Neither of those is `live`.
 */
export interface IssueRow extends VersionedRow {
  readonly id: string;
  readonly live: boolean;
  /** 0 until an issue has this id. */
  readonly version: number;
  readonly title: string;
  readonly status: string;
  readonly category: Category;
  readonly issue_type: string;
  readonly priority: number;
  readonly assignee: string;
  readonly owner: string;
  readonly created_by: string;
  readonly labels: readonly string[];
  readonly estimated_minutes: string;
  readonly external_ref: string;
  readonly spec_id: string;
  readonly defer_until: string;
  readonly created_at: string;
  readonly started_at: string;
  readonly updated_at: string;
  readonly closed_at: string;
  readonly flags: readonly string[];
  readonly subscribers: readonly string[];
  readonly has_criteria: boolean;
  readonly match_key: string | null;
  readonly lease: LeaseState | null;
  /** `defer_until` is set, and no event has yet said that it has passed. */
  readonly deferring: boolean;
  /** When its parts were last changed in Muster, since its last import. Null if it has never been imported. */
  readonly own_edits: Readonly<Record<string, string>> | null;
  readonly far_key: string | null;
  readonly far_state: FarEndState | null;
  /** Set for an issue that stands for an item of an outside source. */
  readonly origin: IssueOrigin | null;
  /** What readiness needs to know of its job. Null until it has one. */
  readonly job: Pick<Job, "id" | "state" | "retry_at" | "in_review"> | null;

  readonly edges_out: number;
  readonly edges_in: number;
  readonly tallies: Tallies;

  // The rest follows from the above, and is stored for the indexes' sake.
  readonly blocked: boolean;
  readonly ready: boolean;
  /** An unnamed claim may hand it out, as far as the issue itself is concerned. */
  readonly claimable: boolean;
  readonly impact: number;
  readonly lane: number;
  /** Sorts by priority, age and id. */
  readonly rank: string;
  /** When time alone will next change it, in milliseconds. */
  readonly due_at: number | null;
}

/** An issue's long texts, apart from its row so that no listing or walk of the graph reads them. */
export interface TextsRow extends VersionedRow {
  readonly description: string;
  readonly design: string;
  readonly acceptance_criteria: string;
  readonly notes: string;
  readonly close_reason: string;
  readonly metadata: string;
}

/** What an issue can be found by. */
export interface WordsRow extends VersionedRow {
  /** The id and the title, case folded. */
  readonly needle: string;
  readonly trigrams: readonly number[];
  readonly words: readonly string[];
  readonly title_words: readonly string[];
  readonly repeated_words: readonly string[];
  readonly comment_words: readonly string[];
}

export interface EdgeRow extends VersionedRow {
  readonly from_key: string;
  readonly to_key: string;
  readonly type: string;
  readonly any_children: boolean;
  readonly imported: boolean;
  readonly source: string;
  readonly expects_target: boolean;
  readonly created_at: string;
  readonly created_by: string;
}

/** The line last imported for an issue: the base of the next merge, and what export starts from. */
export interface RecordRow extends VersionedRow {
  readonly record: string;
  readonly contested_fields: readonly string[];
}

export interface MemoryRow extends VersionedRow {
  readonly slug: string;
  /** False once it is forgotten. The row stays, so that an old file cannot bring it back. */
  readonly live: boolean;
  readonly text: string;
  readonly revised_position: number;
  readonly revised_at: string;
  readonly revised_by: string;
  /** The line last imported, if any. */
  readonly record: string;
  readonly contested: boolean;
  /** It has been changed in Muster since its last import. */
  readonly edited: boolean;
}

export interface TagRow extends VersionedRow {
  readonly tag: string;
  readonly position: number;
  readonly created_at: string;
  readonly created_by: string;
}

export interface JobRow extends VersionedRow {
  readonly job: Job;
  /** Of the thread that it began with, by which an issue that comes to mirror that thread finds it. */
  readonly url: string;
  /** How many of its runs in a row have let their lease run out. */
  readonly expired_runs: number;
  /** What its runs' dispatches had heard of. See `withMark`. */
  readonly dispatch_mark: string;
  /** The last dispatch that was seen through. Triage hears of that a moment later. */
  readonly done_dispatch: string;

  // These follow from `job`, and are stored for the indexes' sake.
  /** `running`, or its state as `ListJobs` has it. Null when nothing is under way. */
  readonly listed_as: string | null;
  readonly pull_key: string | null;
  readonly due_at: number | null;
}

export interface RunRow extends VersionedRow {
  readonly job_key: string;
  /** Where it started. */
  readonly position: number;
  readonly outcome: string;
  /** Without its log. */
  readonly run: Run;
  readonly log: string;
  readonly lease_hash: string;
  readonly ttl_ms: number;
  readonly back_off_ms: number;
  /** Why it must end, once its issue's lease has been ended by another. */
  readonly revocation: string;
  /** When it must end, in milliseconds. */
  readonly due_at: number | null;
}

/** A pull request that was closed or a dispatch that was cancelled, as triage has told it. */
export interface EndingRow {
  readonly key: string;
  readonly repository_id: string;
  readonly merged: boolean;
  readonly merge_commit: string;
}

/** History is only ever added to, so a read at a position takes the rows up to it. */
export interface HistoryRow {
  readonly repository_id: string;
  readonly position: number;
  /** Orders the entries of one event. */
  readonly part: number;
  /** Empty for a change to no issue. */
  readonly issue_key: string;
  /** `created_at`, in a form that sorts. */
  readonly at: string;
  readonly kind: "comment" | "change" | "link";
  readonly event: string;
  readonly event_id: string;
  readonly actor: string;
  readonly agent: string;
  readonly summary: string;
  readonly text: string;
  readonly created_at: string;
  /** It tells the target of an edge what the other end's history has too. */
  readonly echo: boolean;
}

export const HISTORY_COLUMNS = allColumns<HistoryRow>()(
  ...(["repository_id", "position", "part", "issue_key", "at", "kind", "event", "event_id"] as const),
  ...(["actor", "agent", "summary", "text", "created_at", "echo"] as const),
);

export const ENDING_COLUMNS = allColumns<EndingRow>()("key", "repository_id", "merged", "merge_commit");

export interface VersionedTables {
  repositories: RepositoryRow;
  id_counters: IdCounterRow;
  issues: IssueRow;
  issue_texts: TextsRow;
  issue_words: WordsRow;
  edges: EdgeRow;
  records: RecordRow;
  memories: MemoryRow;
  tags: TagRow;
  jobs: JobRow;
  runs: RunRow;
}

export const VERSIONED_TABLES = [
  "repositories",
  "id_counters",
  "issues",
  "issue_texts",
  "issue_words",
  "edges",
  "records",
  "memories",
  "tags",
  "jobs",
  "runs",
] as const satisfies readonly (keyof VersionedTables)[];

export interface TrackerTables extends VersionedTables {
  history: HistoryRow;
  endings: EndingRow;
  // These three hold work in hand. They are no views, and a rebuild leaves them alone.
  stale_mirrors: { id: Generated<number>; mirror_key: string };
  import_parts: { import_key: string; part: number; data: Buffer; staged_at: number };
  import_records: {
    run: string;
    kind: "issue" | "memory";
    key: string;
    record: string;
    size: number;
    live: boolean;
    status: string;
    /** The keys that its edges point at, and those among them that it waits on. */
    targets: string[];
    awaited: string[];
    staged_at: number;
  };
}

export const IMPORT_RECORDS = {
  name: "import_records",
  columns: allColumns<TrackerTables["import_records"]>()(
    "run",
    "kind",
    "key",
    "record",
    "size",
    "live",
    "status",
    "targets",
    "awaited",
    "staged_at",
  ),
};
