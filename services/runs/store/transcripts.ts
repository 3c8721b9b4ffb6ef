import { sql } from "kysely";
import { ReadTranscriptResponse, type RunProgress } from "../../../libs/contracts/index.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import type { Batch } from "../model/append.js";
import type { RunsDatabase } from "./tables.js";

/** How much of a long transcript's start and end is kept. */
export const KEPT_START_BYTES = 1024 * 1024;
export const KEPT_END_BYTES = 3 * 1024 * 1024;
/** Counted for each batch, so that many small ones are limited too. */
const ROW_BYTES = 100;
const PAGE_BYTES = 256 * 1024;
const PAGE_BATCHES = 1_000;
const EXPIRED_AT_ONCE = 50;

export interface RunKey {
  readonly repositoryId: string;
  readonly runId: string;
}

export interface TranscriptHead {
  readonly length: number;
  readonly progress: RunProgress | null;
  readonly closed: boolean;
  readonly diff_saved_at: string;
}

interface Append {
  readonly batch: Batch;
  readonly progress: RunProgress | undefined;
  readonly last: boolean;
  readonly now: number;
  /** Nothing is written unless the run was checked since this time. */
  readonly checkedSince: number;
}

/** Creates a run's transcript, or records that the run was checked again. */
export async function openTranscript(db: RunsDatabase, { repositoryId, runId }: RunKey, now: number): Promise<void> {
  await db
    .insertInto("transcripts")
    .values({ run_id: runId, repository_id: repositoryId, checked_at: now, updated_at: now })
    .onConflict((conflict) => conflict.column("run_id").doUpdateSet({ checked_at: now }))
    .execute();
}

/**
 * Adds a batch, and deletes the middle of a transcript that has grown too long. Returns false if nothing was written:
 * the batch is a repeat, or the run has not been checked.
 */
export async function appendBatch(db: RunsDatabase, key: RunKey, append: Append): Promise<boolean> {
  const { batch, progress, last, now, checkedSince } = append;
  const encoded = Buffer.from(ReadTranscriptResponse.encode({ ...NO_ENTRIES, entries: batch.entries }).finish());
  const size = batch.entries.length > 0 ? encoded.length + ROW_BYTES : 0;
  // The commit does not wait for the disk, which the tracker's writes may share. If PostgreSQL crashes, the batches of
  // its last moment show as a cut.
  const { rows } = await sql<{ stored: number }>`
    with head as (
      update transcripts
      set length = case when ${size}::bigint > 0 then ${batch.end}::bigint else length end,
        stored = stored + ${size}::bigint, progress = coalesce(${progress ? json(progress) : null}::jsonb, progress),
        closed = ${last}, updated_at = ${now}
      where run_id = ${key.runId} and repository_id = ${key.repositoryId}
        and length <= ${batch.start} and checked_at >= ${checkedSince}
      returning run_id, stored
    ), added as (
      insert into batches (run_id, start_position, end_position, stored, entries)
      select run_id, ${batch.start}::bigint, ${batch.end}::bigint, stored, ${encoded}::bytea from head
      where ${size}::bigint > 0
    )
    select stored, set_config('synchronous_commit', 'off', true) from head`.execute(db);
  const stored = rows[0]?.stored;
  if (stored === undefined) return false;
  // Trimming reads all of the run's rows, so it is done once for each page of growth.
  const hasNewPage = Math.floor(stored / PAGE_BYTES) > Math.floor((stored - size) / PAGE_BYTES);
  if (hasNewPage && stored > KEPT_START_BYTES + KEPT_END_BYTES) {
    await db
      .deleteFrom("batches")
      .where("run_id", "=", key.runId)
      .where("stored", ">", KEPT_START_BYTES)
      .where("stored", "<=", stored - KEPT_END_BYTES)
      .execute();
  }
  return true;
}

const NO_ENTRIES = ReadTranscriptResponse.fromPartial({});

export function readHead(db: RunsDatabase, { repositoryId, runId }: RunKey): Promise<TranscriptHead | undefined> {
  return db
    .selectFrom("transcripts")
    .select(["length", "progress", "closed", "diff_saved_at"])
    .where("run_id", "=", runId)
    .where("repository_id", "=", repositoryId)
    .executeTakeFirst();
}

/** Returns about a page of the batches that end after a position. */
export async function readBatches(db: RunsDatabase, runId: string, after: number): Promise<Batch[]> {
  const { rows } = await sql<{ start_position: number; end_position: number; entries: Buffer }>`
    select start_position, end_position, entries from (
      select start_position, end_position, entries,
        sum(octet_length(entries)) over (order by end_position) - octet_length(entries) as bytes_before
      from batches where run_id = ${runId} and end_position > ${after} order by end_position limit ${PAGE_BATCHES}
    ) page
    where bytes_before < ${PAGE_BYTES} order by end_position`.execute(db);
  return rows.map(({ start_position, end_position, entries }) => ({
    start: start_position,
    end: end_position,
    entries: ReadTranscriptResponse.decode(entries).entries,
  }));
}

export async function listProgress(db: RunsDatabase, repositoryId: string, runIds: string[]): Promise<RunProgress[]> {
  const rows = await db
    .selectFrom("transcripts")
    .select("progress")
    .where(sql<boolean>`run_id = any(${runIds})`)
    .where("repository_id", "=", repositoryId)
    .orderBy("run_id")
    .execute();
  return rows.flatMap(({ progress }) => progress ?? []);
}

/** Deletes the transcripts and diffs that were last written before a time. */
export async function deleteExpired(db: RunsDatabase, before: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const expired = db.selectFrom("transcripts").select("run_id").where("updated_at", "<", before);
    const deleted = await db
      .deleteFrom("transcripts")
      .where("run_id", "in", expired.limit(EXPIRED_AT_ONCE).forUpdate().skipLocked())
      .returning("run_id")
      .execute();
    if (deleted.length < EXPIRED_AT_ONCE) return;
  }
}
