import { constants } from "node:fs";
import { opendir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { editTextFile } from "../../../../libs/common/files/edit-text-file.js";
import { decodeText, NotTextError } from "../../../../libs/common/files/text-decoder.js";
import type { SourceItem } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import {
  type Backend,
  type Fault,
  type Moved,
  type ReadRequest,
  SourceError,
  type Surroundings,
} from "../../backend.js";
import { type Item, ItemFault, type Kind, keyOf } from "../../model/item.js";
import { GOALS, needsMove, wordFor } from "../../model/status.js";
import { changedSince, fileProblem, swapsSince, unusable } from "../files.js";
import { withComment, withStatus } from "./edit-file.js";
import { inMissingFolders, type ListedFile, listFiles, resolveWithin } from "./folder.js";
import { frontMatter } from "./front-matter.js";
import { MARKDOWN_WORDS, parseFile } from "./parse-file.js";

const FILES_PER_PAGE = 100;
const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** An onetaskgraph folder. Each read lists all of it, and opens the files that are new or have changed. */
export function markdownBackend(config: ConfigOf<"markdown">, { source }: Surroundings): Backend {
  const words = config.status_mapping ?? MARKDOWN_WORDS;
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

  /** Gives the key alone for a file that has not changed. */
  const readOne = async (
    file: ListedFile,
    { since, known }: ReadRequest,
    wasSwapped: (path: string) => Promise<boolean>,
  ): Promise<Item | Fault | string> => {
    const key = keyOf(file);
    try {
      const stats = await stat(file.path);
      const isSame = known.has(key) && !changedSince(stats, since);
      if (isSame && !(await wasSwapped(join(config.path, file.name)))) return key;
      if (stats.size > MAX_FILE_BYTES) throw new ItemFault("it is over 4 MiB: shorten it");
      // It may have been swapped for a link since it was listed.
      return parse(file, decodeText(await readFile(file.path, { flag: constants.O_RDONLY | constants.O_NOFOLLOW })));
    } catch (error) {
      return { key, fault: `${problemWith(file.name, error)}.` };
    }
  };

  const edit = async (
    item: SourceItem,
    change: (text: string, read: (text: string) => Item) => string,
  ): Promise<void> => {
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
      const wasSwapped = swapsSince(request.since);
      for (let start = 0; start < listed.length; start += FILES_PER_PAGE) {
        const page = listed.slice(start, start + FILES_PER_PAGE);
        const read = await Promise.all(
          page.map((entry) => ("fault" in entry ? entry : readOne(entry, request, wasSwapped))),
        );
        yield {
          entries: read.filter((entry) => typeof entry !== "string"),
          unchanged: read.filter((entry) => typeof entry === "string"),
        };
      }
      yield { entries: await inMissingFolders(config.path, request.spared, listed), complete: true };
    },

    // Some editors save by moving the file away and writing a new one.
    async confirmGone(absent) {
      const keys = new Set((await listAll()).map((entry) => ("fault" in entry ? entry.key : keyOf(entry))));
      return absent.filter((ref) => !keys.has(keyOf(ref)));
    },

    async move(item, move) {
      let moved: Moved = { changed: false };
      await edit(item, (text, read) => {
        const { status } = read(text);
        moved = { changed: false, status };
        if (!needsMove(move, status)) return text;
        const word = wordFor(GOALS[move], words);
        if (!word) throw new ItemFault(`status_mapping has no word for ${GOALS[move]}: add one`);
        const edited = withStatus(text, word);
        moved = { changed: true, status: read(edited).status };
        return edited;
      });
      return moved;
    },

    async comment(item, comment) {
      // onetaskgraph keeps comments on tasks alone.
      if (item.kind === "task") await edit(item, (text) => withComment(text, comment));
      return item.kind === "task";
    },
  };
}

function problemWith(name: string, error: unknown): string {
  if (error instanceof Refusal) return error.message.replace(/\.$/, "");
  if (error instanceof ItemFault || error instanceof NotTextError) return `${name}: ${error.message}`;
  // The YAML parser recurses, and so has a depth that it cannot pass.
  return error instanceof RangeError ? `${name}: it is nested too deep: flatten it` : `${name} ${fileProblem(error)}`;
}
