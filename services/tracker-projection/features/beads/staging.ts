import { randomUUID } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import { takeTurns } from "../../../../libs/common/take-turns.js";
import { invalid } from "../../../../libs/contracts/arguments.js";
import type { ImportIssuesRequest, StageImportRequest } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { FAR_TARGET } from "../../../../libs/domain/beads/issue-record.js";
import { LineError, type ParsedLine, parseLine } from "../../../../libs/domain/beads/parse-line.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { insertRows, takeNewValues } from "../../../../libs/server/sql/row-statements.js";
import { ordersWork } from "../../model/edges/edge-types.js";
import { keyOf } from "../../model/rows/keys.js";
import { STAGED_COLUMNS, type StagedRecord, type TrackerDatabase } from "../../store/tables.js";
import { badLine, type Line, linesOf } from "./lines.js";

/** A validated file. The last line for each of its ids is stored in `import_records`, under `stagingId`. */
export interface StagedFile {
  readonly stagingId: string;
  readonly records: number;
  readonly warnings: readonly string[];
}

const MAX_FILE_BYTES = 2 * 1024 ** 3;
const MAX_PARTS = 100_000;
const RECORDS_PER_BATCH = 1_000;
/** The rows for this many records are loaded at once, because any query has to wait for the import's writes. */
const RECORDS_PER_MERGE = 2_000;
const BYTES_PER_BATCH = 4 * 1024 * 1024;
/** The uploaded parts of a file are kept for this long, so that a retry of the import can use them. */
const PART_LIFETIME_MS = 6 * 3600_000;
const RECORD_LIFETIME_MS = 24 * 3600_000;

function importKeyOf({ repository, actor }: Call, importId: string): string {
  if (importId !== "" && importId.length <= 200) return `${repository.id} ${actor.account} ${importId}`;
  throw invalid("import_id", "is empty or over 200 characters: use a UUID");
}

export async function stagePart(
  db: TrackerDatabase,
  { import_id, part, data }: StageImportRequest,
  call: Call,
): Promise<void> {
  const import_key = importKeyOf(call, import_id);
  if (part < 0 || part >= MAX_PARTS)
    throw invalid("part", `is ${part}: count from 0, and send at most ${MAX_PARTS} parts`);
  await requireRoom(db, import_key, sql`part <> ${part}`, data);
  const stored = { data: Buffer.from(data.buffer, data.byteOffset, data.length), staged_at: Date.now() };
  await db
    .insertInto("import_parts")
    .values({ import_key, part, ...stored })
    .onConflict((conflict) =>
      conflict.columns(["import_key", "part"]).doUpdateSet((row) => ({ data: row.ref("excluded.data") })),
    )
    .execute();
}

/** Throws `too_large` if `data` and the stored parts that match `parts` are together over the size limit. */
async function requireRoom(
  db: TrackerDatabase,
  importKey: string,
  parts: RawBuilder<unknown>,
  data: Uint8Array,
): Promise<void> {
  const { rows } = await sql<{ bytes: number }>`
    select coalesce(sum(octet_length(data)), 0)::bigint as bytes
    from import_parts where import_key = ${importKey} and ${parts}`.execute(db);
  if ((rows[0]?.bytes ?? 0) + data.length > MAX_FILE_BYTES) {
    throw new Refusal("too_large", "The file is over 2 GiB: split it, and import the pieces one by one.");
  }
}

/** Stores the file's lines without taking a lock, and calls `use`. One invalid line rejects the whole file. */
export async function withStagedFile<Result>(
  db: TrackerDatabase,
  request: ImportIssuesRequest,
  call: Call,
  use: (file: StagedFile) => Promise<Result>,
): Promise<Result> {
  const run = randomUUID();
  try {
    return await use(await stageRecords(db, run, linesOf(chunksOf(db, request, call)), call));
  } finally {
    // If this delete fails, `pruneStaging` removes the rows later.
    await db
      .deleteFrom("import_records")
      .where("run", "=", run)
      .execute()
      .catch(() => {});
  }
}

/** Deletes old parts and records, such as those that a crashed client or replica has left behind. */
export async function pruneStaging(db: TrackerDatabase, now: number): Promise<void> {
  await db
    .deleteFrom("import_parts")
    .where("staged_at", "<", now - PART_LIFETIME_MS)
    .execute();
  await db
    .deleteFrom("import_records")
    .where("staged_at", "<", now - RECORD_LIFETIME_MS)
    .execute();
}

async function* chunksOf(
  db: TrackerDatabase,
  { import_id, staged_parts, data }: ImportIssuesRequest,
  call: Call,
): AsyncGenerator<Uint8Array> {
  if (staged_parts > 0) await requireRoom(db, importKeyOf(call, import_id), sql`part < ${staged_parts}`, data);
  for (let part = 0; part < staged_parts; part++) {
    call.signal.throwIfAborted();
    const row = await db
      .selectFrom("import_parts")
      .select("data")
      .where("import_key", "=", importKeyOf(call, import_id))
      .where("part", "=", part)
      .executeTakeFirst();
    if (!row) {
      const message = `Part ${part} of the file has not been staged, so nothing was imported: send the file again.`;
      throw new Refusal("invalid_import", message, { part: String(part) });
    }
    yield row.data;
  }
  yield data;
}

async function stageRecords(
  db: TrackerDatabase,
  run: string,
  lines: AsyncIterable<Line>,
  call: Call,
): Promise<StagedFile> {
  const batch = new Map<string, StagedRecord>();
  const skipped = {
    "conflict-marker": [] as number[],
    "empty-memory": [] as number[],
    "empty-target": [] as number[],
    "missing-comments": [] as number[],
  };
  let [records, bytes] = [0, 0];
  // The next batch is parsed while one is being stored.
  let writing: Promise<unknown> = Promise.resolve();
  const write = async (): Promise<void> => {
    await writing;
    writing = sql`${insertRows({ name: "import_records", columns: STAGED_COLUMNS }, [...batch.values()])}
      on conflict (run, kind, key) do update set ${takeNewValues(STAGED_COLUMNS)}`.execute(db);
    writing.catch(() => {});
    batch.clear();
    bytes = 0;
  };

  try {
    for await (const line of lines) {
      await takeTurns();
      const parsed = parseOrRefuse(line);
      if (parsed.kind === "issue") for (const gap of parsed.gaps) skipped[gap].push(line.number);
      if (parsed.kind === "issue" || parsed.kind === "memory") {
        const record = {
          run,
          record: line.text,
          size: line.text.length,
          staged_at: Date.now(),
          ...describe(parsed, call.repository.id),
        };
        batch.set(`${record.kind} ${record.key}`, record);
        records += 1;
        bytes += record.size;
        if (batch.size >= RECORDS_PER_BATCH || bytes >= BYTES_PER_BATCH) await write();
      } else if (parsed.kind !== "header") {
        skipped[parsed.kind].push(line.number);
      }
    }
    if (batch.size > 0) await write();
  } finally {
    // After a refusal too, since the staged rows are deleted next.
    await writing;
  }

  const at = (numbers: readonly number[]): string =>
    `line${numbers.length > 1 ? "s" : ""} ${numbers.slice(0, 10).join(", ")}${numbers.length > 10 ? " and more" : ""}`;
  const {
    "conflict-marker": markers,
    "empty-memory": empties,
    "empty-target": targets,
    "missing-comments": comments,
  } = skipped;
  const warnings = [
    markers.length > 0 &&
      `Git conflict markers were skipped (${at(markers)}). Both sides were read, and the last line for an id wins.`,
    empties.length > 0 && `Memories with no key or no value were skipped (${at(empties)}).`,
    targets.length > 0 && `Dependencies with an empty depends_on_id were skipped (${at(targets)}).`,
    comments.length > 0 &&
      `Some issues have a comment_count, but the file does not hold their comments (${at(comments)}). To fetch them, import the .beads folder with bd on PATH.`,
  ];
  return { stagingId: run, records, warnings: warnings.filter((warning) => warning !== false) };
}

function parseOrRefuse({ number, text }: Line): ParsedLine {
  try {
    return parseLine(text);
  } catch (error) {
    throw error instanceof LineError ? badLine(number, error.message, error.reason) : error;
  }
}

function describe(
  parsed: Extract<ParsedLine, { kind: "issue" | "memory" }>,
  repositoryId: string,
): Pick<StagedRecord, "kind" | "key" | "live" | "status" | "targets" | "awaited"> {
  if (parsed.kind === "memory") {
    return { kind: "memory", key: keyOf(repositoryId, parsed.slug), live: true, status: "", targets: [], awaited: [] };
  }
  const { id, values, edges } = parsed.issue;
  const keysOf = (some: typeof edges): string[] => some.map(({ depends_on_id }) => keyOf(repositoryId, depends_on_id));
  const { status } = values;
  return {
    kind: "issue",
    key: keyOf(repositoryId, id),
    live: status !== TOMBSTONE,
    status,
    targets: keysOf(edges.filter(({ depends_on_id }) => !depends_on_id.startsWith(FAR_TARGET))),
    awaited: keysOf(edges.filter(ordersWork)),
  };
}

/** Yields the staged records of one kind by key, in batches of limited count and size. */
export async function* stagedBatches(
  db: TrackerDatabase,
  run: string,
  kind: StagedRecord["kind"],
): AsyncGenerator<Pick<StagedRecord, "key" | "record">[]> {
  for (let after = ""; ; ) {
    const { rows } = await sql<Pick<StagedRecord, "key" | "record">>`
      select key, record from (
        select key, record, sum(size) over (order by key) - size as bytes_before from (
          select key, record, size from import_records
          where run = ${run} and kind = ${kind} and key > ${after} order by key limit ${RECORDS_PER_MERGE}
        ) candidates
      ) sized
      where bytes_before < ${BYTES_PER_BATCH} order by key`.execute(db);
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    after = last.key;
  }
}
