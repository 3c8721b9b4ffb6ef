import type { IssueRecord } from "../../../../libs/domain/beads/issue-record.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import { sortableTime } from "../time.js";
import { differingParts, partsOfRecord } from "./parts.js";
import { commentIdentity, missingFrom } from "./record.js";

export interface Sides {
  /** The line of the last import. */
  readonly base: IssueRecord;
  readonly ours: IssueRecord;
  readonly theirs: IssueRecord;
  /**
   * The parts that conflicted in the last import. They still count as changed by the file, although `base` has them.
   */
  readonly contestedBefore: readonly string[];
  /** When parts were last changed in Muster, since the last import. */
  readonly ownEdits: Readonly<Record<string, string>>;
}

export interface MergeDecision {
  /** Parts that get the file's value. */
  readonly taken: ReadonlySet<string>;
  /** Parts that both sides changed. They keep Muster's value. */
  readonly contested: readonly string[];
}

export const isDeleted = ({ values }: IssueRecord): boolean => values.status === TOMBSTONE;

/** Chooses between the file's value and Muster's for each part. Only a part that the file has changed can be taken. */
export function decideParts(sides: Sides, overwrite: boolean): MergeDecision {
  const { contestedBefore, ownEdits } = sides;
  // For a new issue these two are the same.
  const ours = partsOfRecord(sides.ours);
  const base = sides.base === sides.ours ? ours : partsOfRecord(sides.base);
  const theirs = partsOfRecord(sides.theirs);
  const differing = differingParts(ours, theirs);
  const theirChanges = new Set([...(base === ours ? differing : differingParts(base, theirs)), ...contestedBefore]);
  // An edit in Muster counts as a change even if it was undone, unless the line is newer than the edit.
  const written = sortableTime(sides.theirs.values.updated_at);
  const recent = Object.entries(ownEdits).filter(([, time]) => sortableTime(time) >= written);
  const ourChanges = new Set([...differingParts(base, ours), ...recent.map(([part]) => part)]);

  if (isDeleted(sides.ours) || isDeleted(sides.theirs)) {
    // A deletion affects the whole issue, so it conflicts with any change on the other side.
    const hasCommented = (side: IssueRecord): boolean =>
      missingFrom(side.comments, sides.base.comments, commentIdentity).length > 0;
    if (theirChanges.size === 0 && !hasCommented(sides.theirs)) return { taken: new Set(), contested: [] };
    const isOursChanged = isDeleted(sides.ours)
      ? ourChanges.has("status")
      : ourChanges.size > 0 || hasCommented(sides.ours);
    const conflicts = isDeleted(sides.ours) !== isDeleted(sides.theirs) && isOursChanged && !overwrite;
    return conflicts ? { taken: new Set(), contested: ["status"] } : { taken: differing, contested: [] };
  }
  const wanted = [...differing].filter((part) => theirChanges.has(part));
  const contested = overwrite ? [] : wanted.filter((part) => ourChanges.has(part));
  return { taken: new Set(wanted.filter((part) => !contested.includes(part))), contested };
}
