import { appendFileSync, copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Comparison } from "./changes.js";
import { Git, withoutGitLocation } from "./git.js";
import type { Repository } from "./repository.js";

/** A link becomes a file that holds its target, so that none leads a reader out of the snapshot. */
const CONFIG = "[core]\n\tsymlinks = false\n\thooksPath = /dev/null\n\tfsmonitor = false\n\tsparseCheckout = false\n";
/** These outrank the tree's own attributes: each file has its blob's bytes, no filter runs, and no diff is withheld. */
const ATTRIBUTES = "* -text -filter -ident !working-tree-encoding diff\n";

/**
 * Fills an empty folder with a repository of its own, whose files are exactly `tree`, staged on the commit `base`.
 * It borrows the objects, and shares no ref, hook or setting.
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
