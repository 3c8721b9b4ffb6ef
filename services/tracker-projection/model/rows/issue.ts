import type { FarEndState, IssueOrigin } from "../../../../libs/contracts/index.js";
import type { Category } from "../../../../libs/domain/issues/vocabulary.js";
import type { JobRow } from "./fleet.js";
import { keyOf, partsOf } from "./keys.js";
import { VersionedRow } from "./versioned-row.js";

/** An active claim. `hash` is the hash of the lease id, and an empty `expires_at` means that it never expires. */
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

/**
 * A node of the dependency graph. Most nodes are issues. There is also one for each missing id that an edge points at,
 * and a mirror for each issue of another repository that an edge points at.
 */
export class IssueRow extends VersionedRow {
  readonly id: string;
  /** False for a deleted issue, a missing id and a mirror. */
  readonly live: boolean = false;
  /** The number of edits, which is 0 until an issue with this id is created. */
  readonly version: number = 0;
  readonly title: string = "";
  readonly status: string = "";
  readonly category: Category = "open";
  readonly issue_type: string = "";
  readonly priority: number = 0;
  readonly assignee: string = "";
  readonly owner: string = "";
  readonly created_by: string = "";
  readonly labels: readonly string[] = [];
  readonly estimated_minutes: string = "";
  readonly external_ref: string = "";
  readonly spec_id: string = "";
  readonly defer_until: string = "";
  /** `plan` or `report`. Empty for a change. */
  readonly deliver: string = "";
  /** A plan for it has been approved, so it is an epic even if a source owns its type. */
  readonly planned: boolean = false;
  readonly created_at: string = "";
  readonly started_at: string = "";
  readonly updated_at: string = "";
  readonly closed_at: string = "";
  readonly flags: readonly string[] = [];
  readonly subscribers: readonly string[] = [];
  readonly has_criteria: boolean = false;
  readonly match_key: string | null = null;
  readonly lease: LeaseState | null = null;
  /** True from when a future `defer_until` is set until the `DeferralEnded` event. */
  readonly deferring: boolean = false;
  /** In a mirror, the key and the last known state of the real issue. */
  readonly far_key: string | null;
  readonly far_state: FarEndState | null = null;
  /** When each field, label and edge was last edited in Muster since the last import. Null if never imported. */
  readonly own_edits: Readonly<Record<string, string>> | null = null;
  /** Set if the issue is synced from a source, which is an outside tracker. */
  readonly origin: IssueOrigin | null = null;
  /** A copy of those fields of the issue's job that the ready rule reads. Null until the issue has a job. */
  readonly job: (Pick<JobRow["job"], "id" | "state" | "retry_at" | "in_review"> & { readonly has_plan?: true }) | null =
    null;
  readonly edges_out: number = 0;
  readonly edges_in: number = 0;
  /** For each tally, how many neighbours send a signal at each level. See `readiness/signals.ts`. */
  readonly tallies: Readonly<Partial<Record<TallyName, readonly number[]>>> = {};

  // `withReadiness` computes the remaining columns from those above. They are stored so that they can be indexed.
  readonly blocked: boolean = false;
  readonly ready: boolean = false;
  /** A claim without an id may return this issue, if the assignee and the repository's settings allow that too. */
  readonly claimable: boolean = false;
  /** The most urgent priority among this issue and all issues that wait for it. */
  readonly impact: number = 0;
  /** An index into `LANES`. */
  readonly lane: number = 0;
  /** A sort key: priority, then creation time, then id. */
  readonly rank: string = "";
  /** When the lease or the deferral ends, whichever is first, in milliseconds. */
  readonly due_at: number | null = null;

  constructor(key: string) {
    super(key);
    const { id, farRepositoryId } = partsOf(key);
    this.id = id;
    this.far_key = farRepositoryId ? keyOf(farRepositoryId, id) : null;
  }
}

/** An issue's long texts. They have their own table so that listings and graph searches do not read them. */
export class TextsRow extends VersionedRow {
  readonly description: string = "";
  readonly design: string = "";
  readonly acceptance_criteria: string = "";
  readonly notes: string = "";
  readonly close_reason: string = "";
  readonly metadata: string = "";
  readonly report: string = "";
}

/** An issue's entry in the search index. */
export class WordsRow extends VersionedRow {
  /** The id and the title, case folded, for substring search. */
  readonly needle: string = "";
  readonly trigrams: readonly number[] = [];
  readonly words: readonly string[] = [];
  readonly title_words: readonly string[] = [];
  readonly repeated_words: readonly string[] = [];
  readonly comment_words: readonly string[] = [];
  /** The words of later comments are in the table `extra_words`, and not in this row. */
  readonly has_extra_words: boolean = false;
}

/** A word of an issue's comments, with the position of the first comment that has it. Rows are never changed. */
export interface ExtraWordRow {
  readonly repository_id: string;
  readonly issue_key: string;
  readonly word: string;
  readonly position: number;
}

/** The expiry that an issue's or a run's lease had before the heartbeat at `until`. `since` names the row's version. */
export interface PastExpiryRow {
  readonly key: string;
  readonly of_run: boolean;
  readonly since: number;
  readonly until: number;
  readonly ttl_ms: number;
  readonly expires_at: string;
}

/** The beads line that was last imported for an issue. The next import merges against it, and export edits it. */
export class RecordRow extends VersionedRow {
  readonly record: string = "";
  readonly contested_fields: readonly string[] = [];
}

/** The highest number used so far in the issue ids that have one prefix. */
export class IdCounterRow extends VersionedRow {
  readonly highest: string = "";
}
