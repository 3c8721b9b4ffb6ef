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
import { loadLocalIssues } from "./local-issues.js";

const pageToken = z.object({ ref: z.string(), kind: z.enum(["issues", "memories"]), after: z.string() });

const LINES_PER_PAGE = 1_000;
const BYTES_PER_PAGE = 2 * 1024 * 1024;

/** Exports issues by id and then memories by slug. A stable order keeps the file's diffs in git small. */
export function exportIssues(
  store: TrackerStore,
  request: ExportIssuesRequest,
  call: Call,
): Promise<ExportIssuesResponse> {
  const start = readPageToken(request.page_token, pageToken) ?? { ref: request.ref, kind: "issues", after: "" };
  return readAt(store, call, start.ref, async (snapshot) => {
    const lines: string[] = [];
    const response = (next?: Omit<z.infer<typeof pageToken>, "ref">): ExportIssuesResponse => ({
      ref: snapshot.ref,
      jsonl: lines.map((line) => `${line}\n`).join(""),
      next_page_token: next ? writePageToken({ ...next, ref: snapshot.ref }) : "",
    });

    if (start.kind === "issues") {
      const { keys, last } = await nextKeys(snapshot, "issue_texts", start.after);
      lines.push(...(await issueLines(snapshot, keys)));
      if (last !== undefined) return response({ kind: "issues", after: last });
    }
    const { keys, last } = await nextKeys(snapshot, "memories", start.kind === "memories" ? start.after : "");
    await snapshot.memories.load(keys);
    for (const memory of keys.map((key) => snapshot.memories.loaded(key))) {
      if (memory?.live) lines.push(writeMemoryLine(memory.slug, memory.text, memory.record));
    }
    return response(last === undefined ? undefined : { kind: "memories", after: last });
  });
}

/** Returns the next page's keys, and its last id if more follow. Even a deleted issue has a row in `issue_texts`. */
async function nextKeys(
  snapshot: Snapshot,
  table: "issue_texts" | "memories",
  afterId: string,
): Promise<{ keys: string[]; last: string | undefined }> {
  const { after, before } = keyRange(snapshot.repositoryId);
  const texts = table === "memories" ? ["text"] : ["description", "design", "acceptance_criteria", "notes", "metadata"];
  const { rows } = await sql<{ key: string; size: number }>`
    select key, ${sql.raw(texts.map((column) => `octet_length(${column})`).join(" + "))} as size
    from ${snapshot.table(table)} where key > ${after + afterId} and key < ${before}
    order by key limit ${LINES_PER_PAGE + 1}`.execute(snapshot.trx);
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
  // Synced issues are left out, because importing them again would give them a second owner beside their source.
  const own = keys.filter((key) => !snapshot.node(key).origin);
  const local = await loadLocalIssues(snapshot, own);
  return [...local.values()].flatMap(({ issue, stored }) => {
    // An issue that was created and deleted in Muster was never imported, so the file needs no tombstone for it.
    return stored || issue.values.status !== TOMBSTONE ? writeLine(issue, stored?.record) : [];
  });
}
