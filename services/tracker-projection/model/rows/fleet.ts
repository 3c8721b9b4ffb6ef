import {
  type FleetLimits,
  Job,
  type Pause,
  Run,
  type RunnerOutage,
  type Spending,
} from "../../../../libs/contracts/index.js";
import type { JobState, Outcome } from "../../../../libs/domain/runs/outcomes.js";
import { partsOf } from "./keys.js";
import { VersionedRow } from "./versioned-row.js";

/** The state that all of a repository's workers share, and that decides whether a run may start. */
export interface FleetState {
  readonly pause: Pause | null;
  readonly limits: FleetLimits;
  /** The totals of the last day on which a run started, ended or reported usage. */
  readonly spent: Spending;
  readonly running: number;
  /** How many of the running runs have given up their place, and how many wait to get one again. */
  readonly placesGivenUp?: number;
  readonly placesWanted?: number;
  /** Absent until a runner has failed. */
  readonly outages?: readonly RunnerOutage[];
}

export type JobListing = Exclude<JobState, "idle"> | "in_review";

/** An issue or a forge thread that workers run agents on, with what carries over from one run to the next. */
export class JobRow extends VersionedRow {
  readonly job: Job & { state: JobState } = { ...Job.fromPartial({ id: partsOf(this.key).id }), state: "idle" };
  /** The URL of the job's first forge thread. An issue that is later synced from that thread finds the job by it. */
  readonly url: string = "";
  /** The number of consecutive runs whose lease expired. */
  readonly expired_runs: number = 0;
  /** Which notifications the job's runs have already been given. See `withDispatchMark`. */
  readonly dispatch_mark: string = "";
  /** The last dispatch that a run completed. Triage may offer it again until triage has read that run's end. */
  readonly done_dispatch: string = "";

  // `deriveJob` computes the remaining columns from `job`. They are stored so that they can be indexed.
  /** The state by which the job is listed and counted. Null for an idle job with no change in review. */
  readonly listed_as: JobListing | null = null;
  readonly pull_key: string | null = null;
  readonly due_at: number | null = null;
}

export class RunRow extends VersionedRow {
  readonly job_key: string = "";
  /** The position of the run's `RunStarted` event. */
  readonly position: number = 0;
  readonly outcome: Outcome = "running";
  /** The run without its log, which has its own column so that listings do not read it. */
  readonly run: Run = Run.fromPartial({ id: partsOf(this.key).id });
  readonly log: string = "";
  readonly lease_hash: string = "";
  readonly ttl_ms: number = 0;
  readonly back_off_ms: number = 0;
  /** Why the run must stop. It is set when someone else closes, deletes or releases the run's issue. */
  readonly revocation: string = "";
  /** When the run expires or was revoked, in milliseconds. */
  readonly due_at: number | null = null;
}

/** A pull request that was closed or a dispatch that was cancelled, according to the triage service's events. */
export interface ClosedItemRow {
  readonly key: string;
  readonly repository_id: string;
  readonly merged: boolean;
  readonly merge_commit: string;
}
