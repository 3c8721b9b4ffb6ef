import { sql } from "kysely";
import { takeTurns } from "../../../../libs/common/take-turns.js";
import { oneOf } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { type ImportIssuesRequest, ImportIssuesResponse, Role } from "../../../../libs/contracts/index.js";
import { FAR_TARGET } from "../../../../libs/domain/beads/issue-record.js";
import { parseLine } from "../../../../libs/domain/beads/parse-line.js";
import { TASK_FORMATS } from "../../../../libs/domain/task-files/formats.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { type Merge, type MergeOptions, mergeIssue, ownedBySource } from "../../model/beads/merge.js";
import { mergeMemory } from "../../model/beads/merge-memory.js";
import { decideExtension } from "../../model/claims/decide.js";
import { decideRunExtension } from "../../model/fleet/run-lease.js";
import { readAt } from "../../store/snapshot.js";
import { type StagedRecord, VERSIONED_TABLES } from "../../store/tables.js";
import { TrackerState } from "../../store/tracker-state.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { claimedIssues } from "../claims/queries.js";
import { runningRuns } from "../fleet/queries.js";
import { loadLocalIssues } from "./local-issues.js";
import { type StagedFile, stagedBatches, withStagedFile } from "./staging.js";
import { findWarnings } from "./warnings.js";

/** The state that a batch is merged against, and what is done with its events. A dry run discards them. */
interface MergeTarget {
  state(): TrackerState;
  apply(events: readonly EventBody[]): Promise<void>;
}

type Batch = readonly Pick<StagedRecord, "key" | "record">[];

const MAX_CONFLICTS_LISTED = 10_000;
/** A larger file, or one that came in parts, counts as a long write. */
const LONG_IMPORT_BYTES = 256 * 1024;
/** After an import of this many records, the planner's statistics need an update. */
const LARGE_IMPORT = 1_000;
/** A lock that was held for less than this extends no lease, since any heartbeat has to allow for such a delay. */
const MIN_DELAY_MS = 250;

/** Validates the file without a lock, and then merges it in one transaction that locks the repository. */
export function importIssues(
  store: TrackerStore,
  request: ImportIssuesRequest,
  call: Call,
): Promise<ImportIssuesResponse> {
  const isLong = request.staged_parts > 0 || request.data.length > LONG_IMPORT_BYTES;
  const run = (): Promise<ImportIssuesResponse> => stageAndMerge(store, request, call);
  return isLong ? store.longWrites.run(call.repository.id, run) : run();
}

function stageAndMerge(store: TrackerStore, request: ImportIssuesRequest, call: Call): Promise<ImportIssuesResponse> {
  const convertedFrom = oneOf("converted_from", request.converted_from, ["", ...TASK_FORMATS]);
  return withStagedFile(store.db, request, call, async (file) => {
    const { settings } = await readAt(store, call, "", (snapshot) => snapshot.repository());
    const warnings = [
      ...file.warnings,
      ...(await findWarnings(store.db, file.stagingId, call.repository.id, settings)),
    ];
    const mergeInto = (target: MergeTarget): Promise<ImportIssuesResponse> =>
      mergeFile(target, { ...file, warnings }, call, { overwrite: request.overwrite, convertedFrom });

    if (request.dry_run) {
      return readAt(store, call, "", ({ trx, repositoryId }) =>
        mergeInto({ state: () => new TrackerState(trx, repositoryId), apply: async () => {} }),
      );
    }
    const merge = async (session: TrackerSession): Promise<ImportIssuesResponse> => {
      const start = session.position;
      const result = await mergeInto({ state: () => session.view, apply: (events) => applyBatch(session, events) });
      await extendLeases(session, session.position > start);
      return result;
    };
    const result = await store.command(call, ImportIssuesResponse, merge, { alone: true });
    if (file.records >= LARGE_IMPORT) {
      const tables = sql.join(VERSIONED_TABLES.map((table) => sql.table(table)));
      await sql`analyze (skip_locked) history, ${tables}`.execute(store.db);
    }
    return result;
  });
}

async function mergeFile(
  target: MergeTarget,
  { stagingId, warnings }: StagedFile,
  call: Call,
  asked: Pick<MergeOptions, "overwrite" | "convertedFrom">,
): Promise<ImportIssuesResponse> {
  const result = ImportIssuesResponse.fromPartial({ warnings: [...warnings] });
  const options = { ...asked, account: call.actor.account, isMaintainer: call.repository.role >= Role.ROLE_MAINTAIN };
  let unlisted = 0;
  const withLostEdges: string[] = [];
  for (const [kind, mergeBatch] of [
    ["issue", mergeIssues],
    ["memory", mergeMemories],
  ] as const) {
    for await (const batch of stagedBatches(target.state().trx, stagingId, kind)) {
      call.signal.throwIfAborted();
      const merges = await mergeBatch(target.state(), batch, options);
      for (const { outcome, conflicts, event } of merges) {
        const added = event?.$case === "issue_imported" ? event.value.added_edges : [];
        for (const edge of added) if (edge.depends_on_id.startsWith(FAR_TARGET)) withLostEdges.push(edge.issue_id);
        if (outcome !== "uncounted") result[outcome] += 1;
        if (result.conflicts.length < MAX_CONFLICTS_LISTED) result.conflicts.push(...conflicts);
        else unlisted += conflicts.length;
      }
      await target.apply(merges.flatMap(({ event }) => event ?? []));
    }
  }
  if (withLostEdges.length > 0) {
    const ids = [...new Set(withLostEdges)].join(", ");
    result.warnings.push(
      `A file cannot carry an edge into another repository. Add those of ${ids} again: they block nothing now.`,
    );
  }
  if (unlisted > 0) result.warnings.push(`${unlisted.toLocaleString("en")} more conflicts are not listed.`);
  return result;
}

async function mergeIssues(state: TrackerState, batch: Batch, options: MergeOptions): Promise<Merge[]> {
  const keys = batch.map(({ key }) => key);
  const local = await loadLocalIssues(state, keys);
  const merges: Merge[] = [];
  for (const { key, record } of batch) {
    const row = state.issues.loaded(key);
    merges.push(row?.origin ? ownedBySource(row.id, row.origin.source) : mergeIssue(record, local.get(key), options));
    await takeTurns();
  }
  return merges;
}

async function mergeMemories(state: TrackerState, batch: Batch, { overwrite }: MergeOptions): Promise<Merge[]> {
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

/**
 * Extends leases by the time for which the import blocked their heartbeats. An import that changed nothing should
 * append no events, so it extends only the leases that are about to expire.
 */
async function extendLeases({ view, append, now }: TrackerSession, hasAppended: boolean): Promise<void> {
  const lockedMs = Date.now() - now;
  if (lockedMs < MIN_DELAY_MS) return;
  const needsTime = (expiry: number): boolean => expiry > now && (hasAppended || expiry < now + 2 * lockedMs);
  const [issues, runs] = [await claimedIssues(view), await view.runs.fetch(runningRuns(view))];
  for (const issue of issues)
    if (needsTime(Date.parse(issue.lease?.expires_at ?? ""))) await append(...decideExtension(issue, lockedMs));
  // A run that claimed its issue has been extended together with that claim.
  const claims = new Set(issues.map(({ lease }) => lease?.hash));
  for (const run of runs)
    if (!claims.has(run.lease_hash) && needsTime(run.due_at ?? 0)) await append(decideRunExtension(run, lockedMs));
}
