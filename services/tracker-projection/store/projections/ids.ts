import { rowOf } from "../blank-rows.js";
import type { TrackerState } from "../tracker-state.js";

/** `app-12`, and also `app-12.3`, which beads gives to a child of that issue. */
const NUMBERED_ID = /^(.+)-(\d{1,40})(?:\.\d+)*$/s;

/** The next `count` ids, numbered above any that an issue has had or that an edge points at. */
export async function nextIds(state: TrackerState, prefix: string, count: number): Promise<string[]> {
  state.repositories.expect([state.repositoryId]);
  const counter = await state.idCounters.get(state.key(prefix.toLowerCase()));
  const highest = BigInt(counter?.highest ?? 0);
  const ids = Array.from({ length: count }, (_, index) => `${prefix}-${highest + BigInt(index + 1)}`);
  // The counter has seen every id of this shape, so these need no look-up.
  const unused = ids.filter((id) => NUMBERED_ID.test(id));
  state.issues.markAbsent(unused.map((id) => state.key(id)));
  return ids;
}

/** Notes that an id is taken. */
export async function projectId(state: TrackerState, id: string, position: number): Promise<void> {
  const [, prefix, number] = NUMBERED_ID.exec(id) ?? [];
  if (prefix === undefined || number === undefined) return;
  const key = state.key(prefix.toLowerCase());
  const counter = await state.idCounters.get(key);
  if (BigInt(number) <= BigInt(counter?.highest ?? 0)) return;
  // No read looks at an old counter. Keeping the first position spares it a past.
  state.idCounters.put({ ...rowOf(key), highest: BigInt(number).toString() }, counter?.since ?? position);
}
