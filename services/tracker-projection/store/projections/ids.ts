import { IdCounterRow } from "../../model/rows/issue.js";
import type { TrackerState } from "../tracker-state.js";

/** Matches `app-12`, and also `app-12.3`, which is how beads names a child of that issue. */
const NUMBERED_ID = /^(.+)-(\d{1,40})(?:\.\d+)*$/s;

/** Has the rows that `nextIds` and a creation read loaded with the next query. */
export function expectNextIds(state: TrackerState, prefix: string): void {
  state.repositories.expect([state.repositoryId]);
  state.idCounters.expect([state.key(prefix.toLowerCase())]);
}

/** Returns the next `count` ids. Their numbers are above all that an issue has had or that an edge points at. */
export async function nextIds(state: TrackerState, prefix: string, count: number): Promise<string[]> {
  expectNextIds(state, prefix);
  const counter = await state.idCounters.get(state.key(prefix.toLowerCase()));
  const highest = BigInt(counter?.highest ?? 0);
  const ids = Array.from({ length: count }, (_, index) => `${prefix}-${highest + BigInt(index + 1)}`);
  // The counter covers every id of this shape, so these ids are known to be unused without a query.
  const unused = ids.filter((id) => NUMBERED_ID.test(id));
  state.issues.markAbsent(unused.map((id) => state.key(id)));
  return ids;
}

/** Raises the id counter, so that `nextIds` never returns this id. */
export async function projectId(state: TrackerState, id: string, position: number): Promise<void> {
  const [, prefix, number] = NUMBERED_ID.exec(id) ?? [];
  if (prefix === undefined || number === undefined) return;
  const key = state.key(prefix.toLowerCase());
  const counter = await state.idCounters.get(key);
  if (BigInt(number) <= BigInt(counter?.highest ?? 0)) return;
  // Nothing reads an old counter. Keeping the first position means that no old versions are stored.
  state.idCounters.put({ ...new IdCounterRow(key), highest: BigInt(number).toString() }, counter?.since ?? position);
}
