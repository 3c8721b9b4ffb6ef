import { readdir, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { type Fault, ItemFault, keyOfEntry, missingFault } from "../../model/fault.js";
import { type Kind, keyOf, type Ref } from "../../model/item.js";
import { fileProblem } from "../files.js";

export interface ListedFile extends Ref {
  /** The path from the source's root, with forward slashes. */
  readonly name: string;
  /** The absolute path, with symlinks resolved. */
  readonly path: string;
}

const MARKDOWN = /\.md$/i;

/** Resolves symlinks, and refuses one that leads out of `root`. `root` must have been resolved already. */
export async function resolveWithin(root: string, path: string): Promise<string> {
  const real = await realpath(path);
  const within = relative(root, real);
  if (within.split(sep)[0] !== ".." && !isAbsolute(within)) return real;
  throw new ItemFault("it is a link that leads out of the source's folder: replace the link with its target");
}

/** Lists the files under `tasks/` or `projects/`. Each real folder is walked once, so symlinks cannot cause a loop. */
export async function listFiles(root: string, kind: Kind): Promise<(ListedFile | Fault)[]> {
  const top = `${kind}s`;
  const found: (ListedFile | Fault)[] = [];
  const walked = new Set<string>();
  const links = [{ name: top, path: join(root, top) }];
  const refOf = (name: string): Ref => ({ kind, id: name.slice(top.length + 1).replace(MARKDOWN, "") });

  const faultAt = (name: string, error: unknown): Fault => {
    const fault = error instanceof ItemFault ? `${name}: ${error.message}.` : `${name} ${fileProblem(error)}.`;
    if (MARKDOWN.test(name)) return { fault, key: keyOf(refOf(name)) };
    const under = { key: keyOf(refOf(`${name}/`)), isPrefix: true };
    if (name !== top || (error as NodeJS.ErrnoException).code !== "ENOENT") return { fault, ...under };
    const message = `${top}/ is missing, so its items are kept: bring it back, or create it empty to delete them.`;
    return { fault: message, ...under, isSuspicion: true };
  };

  const walk = async (folder: string, folderPath: string): Promise<void> => {
    if (walked.has(folderPath)) return;
    walked.add(folderPath);
    for (const entry of await readdir(folderPath, { withFileTypes: true })) {
      // Skips dot files, which are editors' locks and drafts, and `.assets` folders, which hold an item's images.
      if (entry.name.startsWith(".") || entry.name.endsWith(".assets")) continue;
      const [name, path] = [`${folder}/${entry.name}`, join(folderPath, entry.name)];
      if (entry.isSymbolicLink()) links.push({ name, path });
      else if (entry.isDirectory()) await walk(name, path).catch((error) => void found.push(faultAt(name, error)));
      else if (entry.isFile() && MARKDOWN.test(name)) found.push({ ...refOf(name), name, path });
    }
  };

  // Symlinks are followed last, so that a folder's items get ids from its real name and not from a link's.
  for (const { name, path: link } of links) {
    try {
      const path = await resolveWithin(root, link);
      const target = await stat(path);
      if (target.isDirectory() || name === top) await walk(name, path);
      else if (target.isFile() && MARKDOWN.test(name)) found.push({ ...refOf(name), name, path });
    } catch (error) {
      found.push(faultAt(name, error));
    }
  }
  return withoutDuplicateIds(found);
}

/** Returns faults that keep the items of a missing subfolder. A checkout or a copy can remove one for a moment. */
export async function inMissingFolders(
  root: string,
  items: readonly Ref[],
  listed: readonly (ListedFile | Fault)[],
): Promise<Fault[]> {
  const keys = new Set(listed.map(keyOfEntry));
  const unread = listed.flatMap((entry) => ("fault" in entry && entry.isPrefix ? entry.key : []));
  const faults: Fault[] = [];
  for (const ref of items) {
    if (keys.has(keyOf(ref)) || unread.some((prefix) => keyOf(ref).startsWith(prefix))) continue;
    const folder = posix.dirname(`${ref.kind}s/${ref.id}`);
    if (!(await stat(join(root, folder)).catch(() => false)))
      faults.push(missingFault(ref, `${folder}/ is missing`, Date.now()));
  }
  return faults;
}

/** Replaces files that have the same id, such as `a.md` and `a.MD`, with a fault. */
function withoutDuplicateIds(found: readonly (ListedFile | Fault)[]): (ListedFile | Fault)[] {
  const byKey = new Map<string, ListedFile | Fault>();
  for (const entry of found) {
    const key = keyOfEntry(entry);
    const other = byKey.get(key);
    const areFiles = other && "name" in other && "name" in entry;
    byKey.set(key, areFiles ? { key, fault: `${other.name} and ${entry.name} have the same id: rename one.` } : entry);
  }
  return [...byKey.values()];
}
