import type { IssueRecord } from "../../../../libs/domain/beads/issue-record.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import { sortableTime } from "../time.js";
import { differingParts, partsOfRecord } from "./parts.js";
import { commentIdentity, missingFrom } from "./record.js";

export interface Sides {
  /** What the file said at the last import. */
  readonly base: IssueRecord;
  readonly ours: IssueRecord;
  readonly theirs: IssueRecord;
  /** Parts whose change an earlier import did not take. It is still the file's change, though the base has it now. */
  readonly disputed: readonly string[];
  /** When parts were last changed in Muster, since the last import. */
  readonly ownEdits: Readonly<Record<string, string>>;
}

export interface Verdict {
  /** Parts that get the file's value. */
  readonly taken: ReadonlySet<string>;
  /** Parts that both changed, and that keep Muster's. */
  readonly contested: readonly string[];
}

export const isDeleted = ({ values }: IssueRecord): boolean => values.status === TOMBSTONE;

/** Decides, part by part, between the file and Muster. Only what the file has changed can be taken. */
export function decideParts(sides: Sides, overwrite: boolean): Verdict {
  const { disputed, ownEdits } = sides;
  const base = partsOfRecord(sides.base);
  const ours = partsOfRecord(sides.ours);
  const theirs = partsOfRecord(sides.theirs);
  const apart = differingParts(ours, theirs);
  const theirChanges = new Set([...differingParts(base, theirs), ...disputed]);
  // A change that Muster has taken back still stands against a line that is no newer than that.
  const written = sortableTime(sides.theirs.values.updated_at);
  const recent = Object.entries(ownEdits).filter(([, time]) => sortableTime(time) >= written);
  const ourChanges = new Set([...differingParts(base, ours), ...recent.map(([part]) => part)]);

  if (isDeleted(sides.ours) || isDeleted(sides.theirs)) {
    // A deletion is about the whole issue, so it meets any change on the other side.
    const hasCommented = (side: IssueRecord): boolean =>
      missingFrom(side.comments, sides.base.comments, commentIdentity).length > 0;
    if (theirChanges.size === 0 && !hasCommented(sides.theirs)) return { taken: new Set(), contested: [] };
    const isOursChanged = isDeleted(sides.ours)
      ? ourChanges.has("status")
      : ourChanges.size > 0 || hasCommented(sides.ours);
    const clashes = isDeleted(sides.ours) !== isDeleted(sides.theirs) && isOursChanged && !overwrite;
    return clashes ? { taken: new Set(), contested: ["status"] } : { taken: apart, contested: [] };
  }
  const wanted = [...apart].filter((part) => theirChanges.has(part));
  const contested = overwrite ? [] : wanted.filter((part) => ourChanges.has(part));
  return { taken: new Set(wanted.filter((part) => !contested.includes(part))), contested };
}
