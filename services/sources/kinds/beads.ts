import { readFile, realpath, stat } from "node:fs/promises";
import { basename } from "node:path";
import { editTextFile } from "../../../libs/common/files/edit-text-file.js";
import { decodeText, NotTextError } from "../../../libs/common/files/text-decoder.js";
import type { IssueRecord } from "../../../libs/domain/beads/issue-record.js";
import { elementsOf, membersOf, objectOf } from "../../../libs/domain/beads/json-text.js";
import type { ConfigOf } from "../../../libs/server/config/sources.js";
import { type Backend, type Moved, missing, SourceError, type Surroundings } from "../backend.js";
import { GOALS, needsMove, statusOf, wordFor } from "../model/status.js";
import { BEADS_WORDS, beadsStatus, readLines, toItems } from "./beads-items.js";
import { changedSince, swapsSince, unusable } from "./files.js";

const ISSUES_PER_PAGE = 250;
const MAX_FILE_BYTES = 256 * 1024 * 1024;

/** Each line keeps its end, so that joining them gives the text back. */
const linesOf = (text: string): string[] => text.split(/(?<=\n|\r(?!\n))/);

function hasTextCommentId(issueLine: string): boolean {
  const comments = elementsOf(membersOf(issueLine.trim()).get("comments") ?? "[]");
  return comments.some((comment) => typeof JSON.parse(comment)?.id === "string");
}

/** A beads JSONL file, read whole whenever it has changed. */
export function beadsBackend({ path, status_mapping }: ConfigOf<"beads">, { source }: Surroundings): Backend {
  const name = basename(path);
  const words = { ...BEADS_WORDS, ...status_mapping };

  const explained = (error: unknown): never => {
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

  /** `change` sets members of the issue's line, and says whether it has. The others keep their very spelling. */
  const edit = async (
    id: string,
    change: (members: Map<string, string>, record: IssueRecord, fileLines: string[]) => boolean,
  ): Promise<void> =>
    editTextFile(await realpath(path), (text) => {
      const lines = linesOf(text);
      const { issues } = readLines(name, lines);
      const { record, index } = issues.get(id) ?? {};
      if (!record || index === undefined) throw new SourceError(`${name} has no line for it that can be read`);
      const line = lines[index] ?? "";
      const members = membersOf(line.trim());
      const fileLines = [...issues.values()].map((issue) => lines[issue.index] ?? "");
      if (!change(members, record, fileLines)) return text;
      members.set("updated_at", JSON.stringify(new Date()));
      return lines
        .with(
          index,
          line.replace(line.trim(), () => objectOf(members)),
        )
        .join("");
    });

  return {
    async *read({ since, spared }) {
      const text = await readChanged(since).catch(explained);
      if (text === undefined) return;
      const file = readLines(name, linesOf(text));
      // A file that is cut at the end of a line looks whole.
      const kept = spared.filter(({ id }) => !file.issues.has(id) && !file.buried.has(id));
      const cause = `${name} has lost ${kept.length === 1 ? "an issue" : `${kept.length} issues`} with no tombstone`;
      const doubts = text.trim() && file.faults.length === 0 ? kept.map((ref) => missing(ref, cause)) : [];
      const entries = [...file.faults, ...doubts, ...toItems(file, { source, name, words, now: Date.now(), kept })];
      for (let start = 0; start < entries.length; start += ISSUES_PER_PAGE) {
        yield { entries: entries.slice(start, start + ISSUES_PER_PAGE) };
      }
      // A writer that truncates the file leaves it empty for a moment.
      const fault = `${name} is empty, so its items are kept: write a line with {"_schema": 1} to delete them.`;
      yield { entries: text.trim() ? [] : [{ fault, key: "", isPrefix: true, isSuspicion: true }], complete: true };
    },

    async move({ id }, move) {
      let moved: Moved = { changed: false };
      await edit(id, (members, record) => {
        const status = beadsStatus(record, words, Date.now());
        const word = wordFor(GOALS[move], words) ?? "open";
        moved = needsMove(move, status) ? { changed: true, status: statusOf(word, words) } : { changed: false, status };
        members.set("status", JSON.stringify(word));
        if (move === "close") members.set("closed_at", JSON.stringify(new Date()));
        else members.delete("closed_at");
        return moved.changed;
      }).catch(explained);
      return moved;
    },

    async comment({ id: issue_id }, comment) {
      // Older beads refuses a file in which a comment's id is no integer. This one is the same for each attempt.
      const number = Number.parseInt(comment.id.replaceAll("-", "").slice(0, 12), 16);
      await edit(issue_id, (members, _record, fileLines) => {
        const id = fileLines.some(hasTextCommentId) ? comment.id : number;
        const comments = elementsOf(members.get("comments") ?? "[]");
        members.set("comments", `[${[...comments, JSON.stringify({ issue_id, ...comment, id })].join(",")}]`);
        return comments.every((other) => ![comment.id, number].includes(JSON.parse(other).id));
      }).catch(explained);
      return true;
    },
  };
}
