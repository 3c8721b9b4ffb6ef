import type { TrackerSettings } from "../../../../libs/contracts/index.js";
import type { FleetState } from "./fleet.js";
import { partsOf } from "./keys.js";
import { VersionedRow } from "./versioned-row.js";

/** A repository's settings and issue counts. The key is the repository's id. */
export class RepositoryRow extends VersionedRow {
  readonly settings: TrackerSettings = { statuses: {}, types: [], require_criteria: false, stale_after_days: 90 };
  readonly open: number = 0;
  readonly in_progress: number = 0;
  readonly closed: number = 0;
  readonly ready: number = 0;
  /** When the newest issue was created, in microseconds. */
  readonly last_created: number = 0;
  /** Null until a run, a pause or a limit has been recorded. */
  readonly fleet: FleetState | null = null;
}

export class MemoryRow extends VersionedRow {
  readonly slug: string = partsOf(this.key).id;
  /** False once the memory is forgotten. The row stays, so that importing an old file cannot restore the memory. */
  readonly live: boolean = false;
  readonly text: string = "";
  /** The two characters `\n` in the text are not a line break. */
  readonly verbatim: boolean = false;
  readonly revised_position: number = 0;
  readonly revised_at: string = "";
  readonly revised_by: string = "";
  /** The beads line that was last imported, if any. */
  readonly record: string = "";
  /** The last import conflicted with an edit in Muster, so the file's text was not taken. */
  readonly contested: boolean = false;
  /** The memory has been changed in Muster since its last import. */
  readonly edited: boolean = false;
}

export class TagRow extends VersionedRow {
  readonly tag: string = "";
  readonly position: number = 0;
  readonly created_at: string = "";
  readonly created_by: string = "";
}
