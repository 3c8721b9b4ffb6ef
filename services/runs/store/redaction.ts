import { sql } from "kysely";
import { ReadTranscriptResponse, type TranscriptEntry } from "../../../libs/contracts/index.js";
import type { Redactor } from "../../../libs/domain/redaction/redactor.js";
import type { RedactionRules } from "../../../libs/server/event-store/redaction-handlers.js";
import type { RunsDatabase, RunsTables } from "./tables.js";

interface ChangedBatch {
  readonly run_id: string;
  readonly end_position: number;
  readonly after: Buffer;
}

export const runsRedaction: RedactionRules<RunsTables> = {
  ownRows: (id) => ({ diffs: sql`run_id in (select run_id from transcripts where repository_id = ${id})` }),

  splitTable: {
    name: "batches",

    async find(db, id, redactor) {
      const runIds: string[] = [];
      for await (const batches of changesByRun(db, id, redactor)) runIds.push(...batches.map(({ run_id }) => run_id));
      return runIds;
    },

    async redact(db, id, redactor) {
      let rows = 0;
      for await (const batches of changesByRun(db, id, redactor)) {
        // A run's batches change together, because the rest of a text that is half masked would not be found again.
        await db.transaction().execute(async (trx) => {
          for (const { run_id, end_position, after } of batches) {
            const batch = trx.updateTable("batches").where((where) => where.and({ run_id, end_position }));
            await batch.set({ entries: after }).execute();
          }
        });
        rows += batches.length;
      }
      return rows;
    },
  },
};

/** Yields, for each run whose transcript holds the text, the batches that change. */
async function* changesByRun(db: RunsDatabase, id: string, redactor: Redactor): AsyncGenerator<ChangedBatch[]> {
  const runs = await db.selectFrom("transcripts").select("run_id").where("repository_id", "=", id).execute();
  for (const { run_id } of runs) {
    const query = db.selectFrom("batches").select(["end_position", "entries"]).where("run_id", "=", run_id);
    const rows = await query.orderBy("end_position").execute();
    const batches = rows.map((row) => ({ ...row, message: ReadTranscriptResponse.decode(row.entries) }));
    maskJoined(
      batches.flatMap(({ message }) => message.entries),
      redactor,
    );
    const changed = batches.flatMap(({ end_position, entries, message }) => {
      // This also masks the entries' other fields, such as a tool's name.
      const after = Buffer.from(redactor.redact(ReadTranscriptResponse.encode(message).finish()));
      return after.equals(entries) ? [] : { run_id, end_position, after };
    });
    if (changed.length > 0) yield changed;
  }
}

/** Agents and commands print in pieces that end anywhere, so the entries of one kind and source are searched as one text. */
function maskJoined(entries: readonly TranscriptEntry[], redactor: Redactor): void {
  const streamOf = ({ kind, source }: TranscriptEntry): string => `${kind} ${source}`;
  for (const stream of new Set(entries.map(streamOf))) {
    const pieces = entries.filter((entry) => streamOf(entry) === stream);
    const masked = redactor.redact(Buffer.from(pieces.map(({ text }) => text).join("")));
    let start = 0;
    for (const piece of pieces) {
      const end = start + Buffer.byteLength(piece.text);
      piece.text = masked.toString("utf8", start, end);
      start = end;
    }
  }
}
