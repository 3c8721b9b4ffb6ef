import type { EventBody } from "../../../libs/contracts/event-body.js";
import { SourceItem } from "../../../libs/contracts/index.js";
import { quote } from "../../../libs/contracts/refusal.js";
import { describeOverLimit } from "../../../libs/domain/issues/limits.js";
import type { Fault } from "../backend.js";
import { type Item, issueIdOf, keyOf, type Ref } from "../model/item.js";
import type { ItemRow } from "../store/tables.js";
import { digestOf } from "../store/view.js";

export type Held = Pick<ItemRow, "digest" | "status" | "status_revision">;

/** Ids are indexed, here and in the tracker, so one that is too long must not get as far as a table. */
export function checked(source: string, entry: Item | Fault): Item | Fault {
  if ("fault" in entry) return entry;
  const ends = [{ ...entry, source }, ...entry.depends_on.map(({ to }) => to)];
  const problem = ends.map((end) => describeOverLimit("id", issueIdOf(end))).find(Boolean);
  const fault = `The ${entry.kind} ${quote(entry.id)} has, or depends on, an item whose ${problem}: shorten it.`;
  return problem ? { key: keyOf(entry), fault } : entry;
}

/** Nothing, if the item is as it was. A status that Muster wrote is in `held` already, and so counts as no change of it. */
export function decideChange(source: string, read: Item, held: Held | undefined): EventBody[] {
  const depends_on = [...new Map(read.depends_on.map((edge) => [`${edge.kind} ${issueIdOf(edge.to)}`, edge])).values()];
  const item = SourceItem.fromPartial({ ...read, source, depends_on, issue_id: issueIdOf({ ...read, source }) });
  const hasMoved = read.status.name !== held?.status;
  if (!hasMoved && digestOf(item) === held.digest) return [];
  return [
    { $case: "source_item_changed", value: { item, status_revision: (held?.status_revision ?? 0) + Number(hasMoved) } },
  ];
}

export function removal(source: string, { kind, id }: Ref): EventBody {
  return { $case: "source_item_removed", value: { item: { source, kind, id } } };
}

/** After a read that named every item: those that are gone, and the faults that are worth telling. */
export function decideAbsences<Known extends Ref>(
  known: readonly Known[],
  seen: ReadonlySet<string>,
  faults: readonly Fault[],
): { gone: Known[]; faults: Fault[] } {
  const exact = new Set(faults.filter(({ isPrefix }) => !isPrefix).map(({ key }) => key));
  const prefixes = [...new Set(faults.filter(({ isPrefix }) => isPrefix).map(({ key }) => key))];
  const unseen = known.filter((ref) => !seen.has(keyOf(ref)));
  const hides = ({ key, isPrefix }: Fault): boolean =>
    unseen.some((ref) => (isPrefix ? keyOf(ref).startsWith(key) : keyOf(ref) === key));
  return {
    gone: unseen.filter((ref) => !exact.has(keyOf(ref)) && !prefixes.some((prefix) => keyOf(ref).startsWith(prefix))),
    faults: faults.filter((fault) => !fault.isSuspicion || hides(fault)),
  };
}
