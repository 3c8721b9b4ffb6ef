import type { HistoryKind } from "../../../../libs/domain/issues/vocabulary.js";

/** One sentence of history. Its text never changes, so a read of the past selects the rows up to its position. */
export interface HistoryRow {
  readonly repository_id: string;
  readonly position: number;
  /** Orders the entries of one event. */
  readonly part: number;
  /** Empty if the event is not about an issue. */
  readonly issue_key: string;
  /** `created_at` in a format that sorts as text. */
  readonly at: string;
  readonly kind: HistoryKind;
  readonly event: string;
  readonly event_id: string;
  readonly actor: string;
  readonly agent: string;
  /** Empty unless a run's agent acted, with the run's token. */
  readonly run_id: string;
  readonly summary: string;
  readonly text: string;
  readonly created_at: string;
  /** An edge gets an entry at both of its issues, and this is true for the target's. `ListChanges` skips those. */
  readonly echo: boolean;
}

/** An entry that is not stored yet. Its kind defaults to `change`, and its other fields default to the event's. */
export interface NewHistoryEntry extends Partial<HistoryRow> {
  /**
   * What the actor did, such as "closed it". A phrase that starts with a capital is a whole sentence, with no actor.
   */
  readonly phrase: string;
}

export const BY_MUSTER = { actor: "muster", agent: "" };
