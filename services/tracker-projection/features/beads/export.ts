import { sql } from "kysely";
import { z } from "zod";
import type { ExportIssuesRequest, ExportIssuesResponse } from "../../../../libs/contracts/index.js";
import { readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import { TOMBSTONE } from "../../../../libs/domain/issues/vocabulary.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { writeLine, writeMemoryLine } from "../../model/beads/write-line.js";
import { keyRange, partsOf } from "../../model/rows/keys.js";
import { readAt, type Snapshot } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { loadHeld } from "./current-issues.js";

const place = z.object({ ref: z.string(), kind: z.enum(["issues", "memories"]), after: z.string() });

const LINES_PER_PAGE = 1_000;
const BYTES_PER_PAGE = 2 * 1024 * 1024;

/** Issues by id, then memories by slug: an order that keeps the diffs of a file in git small. */
export function exportIssues(
  store: TrackerStore,
  request: ExportIssuesRequest,
  call: Call,
): Promise<ExportIssuesResponse> {
  const start = readPageToken(request.page_token, place) ?? { ref: request.ref, kind: "issues", after: "" };
  return readAt(store, call, start.ref, async (snapshot) => {
    const lines: string[] = [];
    const answer = (next?: Omit<z.infer<typeof place>, "ref">): ExportIssuesResponse => ({
      ref: snapshot.ref,
      jsonl: lines.map((line) => `${line}\n`).join(""),
      next_page_token: next ? writePageToken({ ...next, ref: snapshot.ref }) : "",
    });

    if (start.kind === "issues") {
      const { keys, last } = await nextKeys(snapshot, "issue_texts", start.after);
      lines.push(...(await issueLines(snapshot, keys)));
      if (last !== undefined) return answer({ kind: "issues", after: last });
    }
    const { keys, last } = await nextKeys(snapshot, "memories", start.kind === "memories" ? start.after : "");
    await snapshot.memories.load(keys);
    for (const memory of keys.map((key) => snapshot.memories.loaded(key))) {
      if (memory?.live) lines.push(writeMemoryLine(memory.slug, memory.text, memory.record));
    }
    return answer(last === undefined ? undefined : { kind: "memories", after: last });
  });
}

/** The next page's keys, and its last id unless it ends the table. Every issue has a row of texts, deleted ones too. */
async function nextKeys(
  { reader, repositoryId }: Snapshot,
  table: "issue_texts" | "memories",
  afterId: string,
): Promise<{ keys: string[]; last: string | undefined }> {
  const { after, before } = keyRange(repositoryId);
  const texts = table === "memories" ? ["text"] : ["description", "design", "acceptance_criteria", "notes", "metadata"];
  const { rows } = await sql<{ key: string; size: number }>`
    select key, ${sql.raw(texts.map((column) => `octet_length(${column})`).join(" + "))} as size
    from ${reader.table(table)} where key > ${after + afterId} and key < ${before}
    order by key limit ${LINES_PER_PAGE + 1}`.execute(reader.trx);
  const keys: string[] = [];
  let bytes = 0;
  for (const { key, size } of rows) {
    if (keys.length === LINES_PER_PAGE || bytes > BYTES_PER_PAGE) return { keys, last: partsOf(keys.at(-1) ?? "").id };
    keys.push(key);
    bytes += size;
  }
  return { keys, last: undefined };
}

async function issueLines(snapshot: Snapshot, keys: readonly string[]): Promise<string[]> {
  await snapshot.issues.load(keys);
  // A source's items live there, and a copy in a file would come back as a second owner.
  const own = keys.filter((key) => !snapshot.node(key).origin);
  const held = await loadHeld(snapshot, own);
  return [...held.values()].flatMap(({ issue, stored }) => {
    // An issue that was made and deleted in Muster has never been in a file, and needs no tombstone there.
    return stored || issue.values.status !== TOMBSTONE ? writeLine(issue, stored?.record) : [];
  });
}
