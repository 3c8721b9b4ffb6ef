import type { EventBody } from "../../../libs/contracts/event-body.js";
import { SourceItem } from "../../../libs/contracts/index.js";
import { quote } from "../../../libs/contracts/refusal.js";
import { describeOverLimit } from "../../../libs/domain/issues/limits.js";
import type { SourceConfig } from "../../../libs/server/config/sources.js";
import type { Fault } from "./fault.js";
import { digestOf, type Item, issueIdOf, keyOf, type Ref } from "./item.js";

type StoredVersion = Readonly<{ digest: string; status: string; status_revision: number }>;
type SyncTimes = Readonly<Record<"succeeded_at" | "failed_at" | "full_read_at", number>>;

/** Returns the kind of read that is due, if any. A failed read waits as long as a successful one. */
export function dueRead(last: SyncTimes, config: SourceConfig, now: number): "all" | "changes" | undefined {
  if (now < Math.max(last.succeeded_at, last.failed_at) + config.interval) return undefined;
  return last.full_read_at === 0 || now >= last.full_read_at + config.full_interval ? "all" : "changes";
}

/** Turns an item with too long an id into a fault. Ids are indexed, so PostgreSQL would refuse the whole batch. */
export function checkIdLengths(source: string, entry: Item | Fault): Item | Fault {
  if ("fault" in entry) return entry;
  const ends = [{ ...entry, source }, ...entry.depends_on.map(({ to }) => to)];
  const problem = ends.map((end) => describeOverLimit("id", issueIdOf(end))).find(Boolean);
  const fault = `The ${entry.kind} ${quote(entry.id)} has, or depends on, an item whose ${problem}: shorten it.`;
  return problem ? { key: keyOf(entry), fault } : entry;
}

/** Returns no event for an unchanged item. `stored` includes any status that Muster wrote, so that is no change. */
export function decideChange(source: string, read: Item, stored: StoredVersion | undefined): EventBody[] {
  const depends_on = [...new Map(read.depends_on.map((edge) => [`${edge.kind} ${issueIdOf(edge.to)}`, edge])).values()];
  const item = SourceItem.fromPartial({ ...read, source, depends_on, issue_id: issueIdOf({ ...read, source }) });
  const hasNewStatus = read.status.name !== stored?.status;
  if (!hasNewStatus && digestOf(item) === stored.digest) return [];
  const status_revision = (stored?.status_revision ?? 0) + Number(hasNewStatus);
  return [{ $case: "source_item_changed", value: { item, status_revision } }];
}

/** After a complete read, returns the stored items that are gone, and the faults to report. */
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

/** Returns the keys of the items that have been missing for so long that they count as deleted. */
export function expiredKeys(faults: readonly Fault[], now: number, deleteAfterMs: number): Set<string> {
  const expired = faults.filter(({ missingSince }) => missingSince && now >= missingSince + deleteAfterMs);
  return new Set(expired.map(({ key }) => key));
}

/** An item that was also missing in the previous read keeps its earlier `missingSince`. */
export function keepMissingSince(faults: readonly Fault[], earlier: readonly Fault[]): Fault[] {
  const starts = new Map(earlier.map(({ key, missingSince }) => [key, missingSince]));
  return faults.map((fault) =>
    fault.missingSince ? { ...fault, missingSince: starts.get(fault.key) ?? fault.missingSince } : fault,
  );
}
