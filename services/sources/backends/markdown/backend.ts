import { constants } from "node:fs";
import { opendir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { editTextFile } from "../../../../libs/common/files/edit-text-file.js";
import { decodeText, NotTextError } from "../../../../libs/common/files/text-decoder.js";
import type { SourceItem } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import type { MoveResult } from "../../model/decide-write-back.js";
import { type Fault, ItemFault, keyOfEntry } from "../../model/fault.js";
import { type Item, type Kind, keyOf } from "../../model/item.js";
import { needsMove, TARGET_CATEGORY, wordFor } from "../../model/status.js";
import { type Backend, type BackendContext, type ReadRequest, SourceError } from "../backend.js";
import { changedSince, fileProblem, swapsSince, unusable } from "../files.js";
import { backlogEdges, isBacklogTask } from "./backlog.js";
import { withComment, withStatus } from "./edit-file.js";
import { inMissingFolders, type ListedFile, listFiles, resolveWithin } from "./folder.js";
import { frontMatter } from "./front-matter.js";
import { MARKDOWN_STATUSES, parseFile } from "./parse-file.js";

type Parse = (text: string) => Item;

const FILES_PER_PAGE = 100;
const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** An onetaskgraph folder. Each read lists all of it, and opens the files that are new or have changed. */
export function markdownBackend(config: ConfigOf<"markdown">, { source }: BackendContext): Backend {
  const words = config.status_mapping ?? MARKDOWN_STATUSES;
  const shapes = { task: frontMatter(source, "task"), project: frontMatter(source, "project") };
  const parse = (file: Omit<ListedFile, "path">, text: string): Item =>
    parseFile(file, text, { shape: shapes[file.kind], words });

  const findRoot = async (): Promise<string> => {
    try {
      await (await opendir(config.path)).close();
      return await realpath(config.path);
    } catch (error) {
      throw unusable("the folder", error);
    }
  };

  const listAll = async (): Promise<(ListedFile | Fault)[]> => {
    const root = await findRoot();
    return [...(await listFiles(root, "project")), ...(await listFiles(root, "task"))];
  };

  /** Returns only the key if the file has not changed. */
  const readOne = async (
    file: ListedFile,
    { since, known }: ReadRequest,
    wasSwapped: (path: string) => Promise<boolean>,
  ): Promise<Item | Fault | string> => {
    const key = keyOf(file);
    try {
      const stats = await stat(file.path);
      // A Backlog.md task's edges change when their targets are renamed or moved, so such a task is always read.
      const isSame = known.has(key) && !isBacklogTask(file) && !changedSince(stats, since);
      if (isSame && !(await wasSwapped(join(config.path, file.name)))) return key;
      if (stats.size > MAX_FILE_BYTES) throw new ItemFault("it is over 4 MiB: shorten it");
      // `O_NOFOLLOW` fails if the file has been replaced by a symlink since it was listed.
      return parse(file, decodeText(await readFile(file.path, { flag: constants.O_RDONLY | constants.O_NOFOLLOW })));
    } catch (error) {
      return { key, fault: `${problemWith(file.name, error)}.` };
    }
  };

  const edit = async (item: SourceItem, change: (text: string, read: Parse) => string): Promise<void> => {
    const [root, name] = [await findRoot(), item.handle];
    const read = (text: string): Item => parse({ kind: item.kind as Kind, id: item.id, name }, text);
    try {
      editTextFile(await resolveWithin(root, join(root, name)), (text) => change(text, read));
    } catch (error) {
      throw new SourceError(problemWith(name, error), { cause: error });
    }
  };

  return {
    async *read(request) {
      const listed = await listAll();
      const withEdges = await backlogEdges(
        config.path,
        source,
        listed.filter((entry) => "path" in entry),
      );
      const wasSwapped = swapsSince(request.since);
      for (let start = 0; start < listed.length; start += FILES_PER_PAGE) {
        const page = listed.slice(start, start + FILES_PER_PAGE);
        const read = await Promise.all(
          page.map((entry) => ("fault" in entry ? entry : readOne(entry, request, wasSwapped))),
        );
        yield {
          entries: read
            .filter((entry) => typeof entry !== "string")
            .map((entry) => ("fault" in entry ? entry : withEdges(entry))),
          unchanged: read.filter((entry) => typeof entry === "string"),
        };
      }
      yield { entries: await inMissingFolders(config.path, request.keepable, listed), complete: true };
    },

    // Some editors save by moving the file away and writing a new one.
    async confirmGone(absent) {
      const keys = new Set((await listAll()).map(keyOfEntry));
      return absent.filter((ref) => !keys.has(keyOf(ref)));
    },

    async move(item, move) {
      let moved: MoveResult = { changed: false };
      await edit(item, (text, read) => {
        const { status } = read(text);
        moved = { changed: false, status };
        if (!needsMove(move, status)) return text;
        const word = wordFor(TARGET_CATEGORY[move], words);
        if (!word) throw new ItemFault(`status_mapping has no word for ${TARGET_CATEGORY[move]}: add one`);
        const edited = withStatus(text, word);
        moved = { changed: true, status: read(edited).status };
        return edited;
      });
      return moved;
    },

    async comment(item, comment) {
      // onetaskgraph has comments only on tasks.
      if (item.kind === "task") await edit(item, (text) => withComment(text, comment));
      return item.kind === "task";
    },
  };
}

function problemWith(name: string, error: unknown): string {
  if (error instanceof Refusal) return error.message.replace(/\.$/, "");
  if (error instanceof ItemFault || error instanceof NotTextError) return `${name}: ${error.message}`;
  // The YAML parser is recursive, so deep nesting overflows the stack.
  return error instanceof RangeError ? `${name}: it is nested too deep: flatten it` : `${name} ${fileProblem(error)}`;
}
