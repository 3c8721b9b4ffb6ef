import { sql } from "kysely";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { type ImportIssuesRequest, ImportIssuesResponse } from "../../../../libs/contracts/index.js";
import { FAR_TARGET } from "../../../../libs/domain/beads/issue-record.js";
import { parseLine } from "../../../../libs/domain/beads/parse-line.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { type Merge, mergeIssue, ownedBySource } from "../../model/beads/merge.js";
import { mergeMemory } from "../../model/beads/merge-memory.js";
import { decideExtension } from "../../model/claims/decide.js";
import { decideRunExtension } from "../../model/fleet/run-lease.js";
import { readAt } from "../../store/snapshot.js";
import { VERSIONED_TABLES } from "../../store/tables.js";
import { TrackerState } from "../../store/tracker-state.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { claimedIssues } from "../claims/queries.js";
import { runningRuns } from "../fleet/queries.js";
import { loadHeld } from "./current-issues.js";
import { type StagedRecord, stagedBatches, withStagedFile } from "./staging.js";
import { findOddities } from "./warnings.js";

/** Where the merges of one batch are decided, and what is done with their events. */
interface Target {
  state(): TrackerState;
  apply(events: readonly EventBody[]): Promise<void>;
}

type Batch = readonly Pick<StagedRecord, "key" | "record">[];

const MOST_CONFLICTS_LISTED = 10_000;
/** An import of this many records outdates the planner's statistics. */
const LARGE_IMPORT = 1_000;
/** A shorter wait for the lock is no more than any heartbeat has to allow for. */
const NOTICEABLE_MS = 250;

/** Reads and checks the file first. Only the merge itself holds the stream's lock, in one transaction. */
export function importIssues(
  store: TrackerStore,
  request: ImportIssuesRequest,
  call: Call,
): Promise<ImportIssuesResponse> {
  return withStagedFile(store.db, request, call, async ({ run, records, warnings: skipped }) => {
    const { settings } = await readAt(store, call, "", (snapshot) => snapshot.repository());
    const warnings = [...skipped, ...(await findOddities(store.db, run, call.repository.id, settings))];
    const mergeInto = (target: Target): Promise<ImportIssuesResponse> =>
      mergeFile(target, { run, warnings, call, overwrite: request.overwrite });

    if (request.dry_run) {
      return readAt(store, call, "", ({ reader, repositoryId }) =>
        mergeInto({ state: () => new TrackerState(reader, repositoryId), apply: async () => {} }),
      );
    }
    const merge = async (session: TrackerSession): Promise<ImportIssuesResponse> => {
      const start = session.position;
      const result = await mergeInto({ state: () => session.view, apply: (events) => applyBatch(session, events) });
      await extendLeases(session, session.position > start);
      return result;
    };
    const result = await store.command(call, ImportIssuesResponse, merge, { alone: true });
    if (records >= LARGE_IMPORT) {
      await sql`analyze (skip_locked) history, ${sql.join(VERSIONED_TABLES.map((table) => sql.table(table)))}`.execute(
        store.db,
      );
    }
    return result;
  });
}

async function mergeFile(
  target: Target,
  { run, warnings, call, overwrite }: { run: string; warnings: readonly string[]; call: Call; overwrite: boolean },
): Promise<ImportIssuesResponse> {
  const result = ImportIssuesResponse.fromPartial({ warnings: [...warnings] });
  let unlisted = 0;
  const cutOff: string[] = [];
  for (const [kind, mergeBatch] of [
    ["issue", mergeIssues],
    ["memory", mergeMemories],
  ] as const) {
    for await (const batch of stagedBatches(target.state().reader.trx, run, kind)) {
      call.signal.throwIfAborted();
      const merges = await mergeBatch(target.state(), batch, overwrite);
      for (const { outcome, conflicts, event } of merges) {
        const added = event?.$case === "issue_imported" ? event.value.added_edges : [];
        for (const edge of added) if (edge.depends_on_id.startsWith(FAR_TARGET)) cutOff.push(edge.issue_id);
        if (outcome !== "uncounted") result[outcome] += 1;
        if (result.conflicts.length < MOST_CONFLICTS_LISTED) result.conflicts.push(...conflicts);
        else unlisted += conflicts.length;
      }
      await target.apply(merges.flatMap(({ event }) => event ?? []));
    }
  }
  if (cutOff.length > 0) {
    const ids = [...new Set(cutOff)].join(", ");
    result.warnings.push(
      `A file cannot carry an edge into another repository. Add those of ${ids} again: they block nothing now.`,
    );
  }
  if (unlisted > 0) result.warnings.push(`${unlisted.toLocaleString("en")} more conflicts are not listed.`);
  return result;
}

async function mergeIssues(state: TrackerState, batch: Batch, overwrite: boolean): Promise<Merge[]> {
  const held = await loadHeld(
    state,
    batch.map(({ key }) => key),
  );
  return batch.map(({ key, record }) => {
    const { id, origin } = state.node(key);
    return origin ? ownedBySource(id, origin.source) : mergeIssue(record, held.get(key), overwrite);
  });
}

async function mergeMemories(state: TrackerState, batch: Batch, overwrite: boolean): Promise<Merge[]> {
  await state.memories.load(batch.map(({ key }) => key));
  return batch.flatMap(({ key, record }) => {
    const line = parseLine(record);
    return line.kind === "memory"
      ? mergeMemory(record, line.slug, line.text, state.memories.loaded(key), overwrite)
      : [];
  });
}

async function applyBatch(session: TrackerSession, events: readonly EventBody[]): Promise<void> {
  const { view } = session;
  const imports = events.flatMap((event) => (event.$case === "issue_imported" ? event.value : []));
  await view.prefetch(
    imports.map(({ issue_id }) => view.key(issue_id)),
    imports.flatMap(({ added_edges }) => added_edges),
  );
  for (const event of events) await session.append(event);
  await session.checkpoint();
}

/** An import that changed nothing appends nothing, unless it has kept a heartbeat out until it was too late. */
async function extendLeases({ view, append, now }: TrackerSession, hasAppended: boolean): Promise<void> {
  const heldMs = Date.now() - now;
  if (heldMs < NOTICEABLE_MS) return;
  const needsTime = (expiry: number): boolean => expiry > now && (hasAppended || expiry < now + 2 * heldMs);
  const [issues, runs] = [await claimedIssues(view), await runningRuns(view)];
  for (const issue of issues)
    if (needsTime(Date.parse(issue.lease?.expires_at ?? ""))) await append(...decideExtension(issue, heldMs));
  // A run that holds its issue has followed that lease.
  const claims = new Set(issues.map(({ lease }) => lease?.hash));
  for (const run of runs)
    if (!claims.has(run.lease_hash) && needsTime(run.due_at ?? 0)) await append(decideRunExtension(run, heldMs));
}
