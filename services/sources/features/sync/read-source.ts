import { type Backend, SourceError } from "../../backends/backend.js";
import {
  checkIdLengths,
  decideAbsences,
  decideChange,
  expiredKeys,
  keepMissingSince,
} from "../../model/decide-sync.js";
import type { Fault } from "../../model/fault.js";
import { type Item, keyOf } from "../../model/item.js";
import { ofItems } from "../../store/conditions.js";
import {
  record,
  recordRemovals,
  type ScopedStore,
  storedHandles,
  storedRefs,
  updateState,
} from "../../store/scoped-store.js";
import type { ReadProgress, SourceRow } from "../../store/tables.js";

export interface Counts {
  created: number;
  updated: number;
  deleted: number;
}

interface ReadOptions {
  readonly backend: Backend;
  readonly state: SourceRow;
  readonly isFull: boolean;
  /** True if this read may continue an interrupted read. */
  readonly resumes: boolean;
  /** How long a missing item is kept if its absence may be an accident. */
  readonly deleteAfterMs: number;
  readonly signal: AbortSignal;
  /** Updated during the read, so that the counts are right even if the read fails. */
  readonly counts: Counts;
}

/** Records changes a page at a time. Only a read that finishes deletes items or advances `read_at`. */
export async function readSource(
  scope: ScopedStore,
  { backend, state, isFull, resumes, deleteAfterMs, signal, counts }: ReadOptions,
): Promise<void> {
  const earlier: ReadProgress | undefined = (resumes && state.progress) || undefined;
  const expired = expiredKeys(state.faults, Date.now(), deleteAfterMs);
  const fresh = { started_at: Date.now(), since: isFull || expired.size > 0 ? undefined : state.read_at };
  const { started_at, since } = earlier ?? fresh;
  const stored = await storedRefs(scope);
  const keepable = stored.filter((ref) => !expired.has(keyOf(ref)));
  const known = new Set(stored.map(keyOf));
  for (const { key } of state.faults) known.delete(key);
  const [seen, faults] = [new Set(earlier?.seen), [...(earlier?.faults ?? [])]];
  const handles = (): Promise<string[]> => storedHandles(scope);
  let isComplete = since === undefined;

  try {
    for await (const page of backend.read({ since, resume: earlier?.resume, known, keepable, handles })) {
      signal.throwIfAborted();
      const entries = page.entries.map((entry) => checkIdLengths(scope.source, entry));
      const items = entries.filter((entry): entry is Item => !("fault" in entry));
      await recordItems(scope, items, counts);
      for (const key of [...items.map(keyOf), ...(page.unchanged ?? [])]) seen.add(key);
      for (const entry of entries) if ("fault" in entry) faults.push(entry);
      isComplete ||= page.complete === true;
      const { resume } = page;
      if (resume) await updateState(scope, { progress: { started_at, since, resume, seen: [...seen], faults } });
    }
  } catch (error) {
    // The source may have rejected the resume position itself, and would then do so on every retry.
    if (earlier && error instanceof SourceError) await updateState(scope, { progress: null });
    throw error;
  }

  const absences = decideAbsences(isComplete ? stored : [], seen, faults);
  const gone =
    absences.gone.length > 0 && backend.confirmGone ? await backend.confirmGone(absences.gone) : absences.gone;
  await recordRemovals(scope, gone);
  counts.deleted += gone.length;
  const reread = new Set([...seen, ...faults.map(({ key }) => key)]);
  const unresolved: Fault[] = isComplete ? [] : state.faults.filter(({ key }) => !reread.has(key));
  await updateState(scope, {
    read_at: started_at,
    ...(since === undefined && { full_read_at: started_at }),
    progress: null,
    faults: [...unresolved, ...keepMissingSince(absences.faults, state.faults)],
  });
}

async function recordItems(scope: ScopedStore, items: readonly Item[], counts: Counts): Promise<void> {
  if (items.length === 0) return;
  const rows = await scope.store.db
    .selectFrom("items")
    .select(["kind", "id", "digest", "status", "status_revision"])
    .where(ofItems(scope, items))
    .execute();
  const stored = new Map(rows.map((row) => [keyOf(row), row]));
  const unique = [...new Map(items.map((item) => [keyOf(item), item]))];
  const events = unique.flatMap(([key, item]) => decideChange(scope.source, item, stored.get(key)));
  await record(scope, events);
  const created = unique.length - stored.size;
  counts.created += created;
  counts.updated += events.length - created;
}
