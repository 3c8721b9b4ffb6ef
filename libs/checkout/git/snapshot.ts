import { appendFileSync, copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Comparison } from "./changes.js";
import { Git, withoutGitLocation } from "./git.js";
import type { Repository } from "./repository.js";

/** Symbolic links are written as plain files, so that none can lead a reviewer out of the snapshot. */
const CONFIG = "[core]\n\tsymlinks = false\n\thooksPath = /dev/null\n\tfsmonitor = false\n\tsparseCheckout = false\n";
/** These override the tree's `.gitattributes`: files keep their exact bytes, no filter runs, and no diff is hidden. */
const ATTRIBUTES = "* -text -filter -ident !working-tree-encoding diff\n";

/**
 * Creates a separate repository in an empty folder, with `tree` checked out and staged on top of the commit `base`. It
 * reads the original's objects, but shares no refs, hooks or settings with it.
 */
export async function writeSnapshot(repository: Repository, { base, tree }: Comparison, folder: string): Promise<void> {
  const git = new Git(folder, withoutGitLocation(repository.git.env));
  await git.run(["init", "--quiet", "--template=", `--object-format=${repository.objectFormat}`]);
  const inGitDir = (path: string): string => join(folder, ".git", path);
  mkdirSync(inGitDir("info"), { recursive: true });
  writeFileSync(inGitDir("info/attributes"), ATTRIBUTES);
  writeFileSync(inGitDir("objects/info/alternates"), `${repository.objectsDir}\n`);
  appendFileSync(inGitDir("config"), CONFIG);
  const shallow = join(repository.commonDir, "shallow");
  if (existsSync(shallow)) copyFileSync(shallow, inGitDir("shallow"));
  if (base !== repository.emptyTree) writeFileSync(inGitDir("HEAD"), `${base}\n`);
  await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);
}

/** Returns a folder of git objects, and the folders that it borrows objects from. */
export function objectFolders(objectsDir: string): string[] {
  const folders = new Set([objectsDir]);
  for (const folder of folders) {
    const file = join(folder, "info/alternates");
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
    for (const line of lines) if (line && !line.startsWith("#")) folders.add(resolve(folder, line));
  }
  return [...folders];
}
