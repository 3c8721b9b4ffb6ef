import { readFile, realpath, stat } from "node:fs/promises";
import { basename } from "node:path";
import { editTextFile } from "../../../libs/common/files/edit-text-file.js";
import { decodeText, NotTextError } from "../../../libs/common/files/text-decoder.js";
import type { IssueRecord } from "../../../libs/domain/beads/issue-record.js";
import { elementsOf, membersOf, objectOf } from "../../../libs/domain/beads/json-text.js";
import type { ConfigOf } from "../../../libs/server/config/sources.js";
import type { MoveResult } from "../model/decide-write-back.js";
import { missingFault } from "../model/fault.js";
import { needsMove, statusOf, TARGET_CATEGORY, wordFor } from "../model/status.js";
import { type Backend, type BackendContext, SourceError } from "./backend.js";
import { BEADS_STATUSES, beadsStatus, readLines, toItems } from "./beads-items.js";
import { changedSince, swapsSince, unusable } from "./files.js";

const ISSUES_PER_PAGE = 250;
const MAX_FILE_BYTES = 256 * 1024 * 1024;

/** Splits a text into lines that keep their line endings, so that joining them restores the text. */
const linesOf = (text: string): string[] => text.split(/(?<=\n|\r(?!\n))/);

function hasTextCommentId(issueLine: string): boolean {
  const comments = elementsOf(membersOf(issueLine.trim()).get("comments") ?? "[]");
  return comments.some((comment) => typeof JSON.parse(comment)?.id === "string");
}

/** A beads JSONL file, read whole whenever it has changed. */
export function beadsBackend({ path, status_mapping }: ConfigOf<"beads">, { source }: BackendContext): Backend {
  const name = basename(path);
  const words = { ...BEADS_STATUSES, ...status_mapping };

  const rethrow = (error: unknown): never => {
    if (error instanceof SourceError) throw error;
    throw error instanceof NotTextError ? new SourceError(`${name}: ${error.message}`) : unusable(name, error);
  };

  const readChanged = async (since: number | undefined): Promise<string | undefined> => {
    const before = await stat(path);
    if (!before.isFile()) throw new SourceError(`${name} is not a file: give the path of a JSONL file`);
    if (before.size > MAX_FILE_BYTES) throw new SourceError(`${name} is over 256 MiB: use "muster import" for it`);
    if (!changedSince(before, since) && !(await swapsSince(since)(path))) return undefined;
    const [bytes, after] = [await readFile(path), await stat(path)];
    if (after.ctimeMs === before.ctimeMs && after.size === bytes.length) return decodeText(bytes);
    throw new SourceError(`${name} was being written while it was read: the next sync reads it again`);
  };

  /** Edits an issue's line. `change` sets JSON members, and returns false to cancel. Other members keep their bytes. */
  const edit = async (
    id: string,
    change: (members: Map<string, string>, record: IssueRecord, fileLines: string[]) => boolean,
  ): Promise<void> =>
    editTextFile(await realpath(path), (text) => {
      const lines = linesOf(text);
      const { issues } = readLines(name, lines);
      const { record, index } = issues.get(id) ?? {};
      if (!record || index === undefined) throw new SourceError(`${name} has no readable line for this issue`);
      const line = lines[index] ?? "";
      const members = membersOf(line.trim());
      const fileLines = [...issues.values()].map((issue) => lines[issue.index] ?? "");
      if (!change(members, record, fileLines)) return text;
      members.set("updated_at", JSON.stringify(new Date()));
      lines[index] = line.replace(line.trim(), () => objectOf(members));
      return lines.join("");
    });

  return {
    async *read({ since, keepable }) {
      const text = await readChanged(since).catch(rethrow);
      if (text === undefined) return;
      const file = readLines(name, linesOf(text));
      // Missing issues are kept for a while, because a file that was truncated at the end of a line looks complete.
      const kept = keepable.filter(({ id }) => !file.issues.has(id) && !file.tombstones.has(id));
      const cause = `${name} has lost ${kept.length === 1 ? "an issue" : `${kept.length} issues`} with no tombstone`;
      const missingFaults =
        text.trim() && file.faults.length === 0 ? kept.map((ref) => missingFault(ref, cause, Date.now())) : [];
      const entries = [
        ...file.faults,
        ...missingFaults,
        ...toItems(file, { source, name, words, now: Date.now(), kept }),
      ];
      for (let start = 0; start < entries.length; start += ISSUES_PER_PAGE) {
        yield { entries: entries.slice(start, start + ISSUES_PER_PAGE) };
      }
      // A writer that truncates the file leaves it empty for a moment.
      const fault = `${name} is empty, so its items are kept: write a line with {"_schema": 1} to delete them.`;
      yield { entries: text.trim() ? [] : [{ fault, key: "", isPrefix: true, isSuspicion: true }], complete: true };
    },

    async move({ id }, move) {
      let moved: MoveResult = { changed: false };
      await edit(id, (members, record) => {
        const status = beadsStatus(record, words, Date.now());
        const word = wordFor(TARGET_CATEGORY[move], words) ?? "open";
        moved = needsMove(move, status) ? { changed: true, status: statusOf(word, words) } : { changed: false, status };
        members.set("status", JSON.stringify(word));
        if (move === "close") members.set("closed_at", JSON.stringify(new Date()));
        else members.delete("closed_at");
        return moved.changed;
      }).catch(rethrow);
      return moved;
    },

    async comment({ id: issue_id }, comment) {
      // Older versions of beads require integer comment ids. This one comes from the UUID, so every attempt uses the
      // same.
      const number = Number.parseInt(comment.id.replaceAll("-", "").slice(0, 12), 16);
      await edit(issue_id, (members, _record, fileLines) => {
        const id = fileLines.some(hasTextCommentId) ? comment.id : number;
        const comments = elementsOf(members.get("comments") ?? "[]");
        members.set("comments", `[${[...comments, JSON.stringify({ issue_id, ...comment, id })].join(",")}]`);
        return comments.every((other) => ![comment.id, number].includes(JSON.parse(other).id));
      }).catch(rethrow);
      return true;
    },
  };
}
