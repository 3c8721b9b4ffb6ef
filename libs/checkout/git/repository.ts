import { createHash } from "node:crypto";
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../common/files/scratch-folder.js";
import { quote, Refusal } from "../../contracts/refusal.js";
import { Git } from "./git.js";

/** A checkout, which may be a linked worktree. Its git runs in the root, so pathspecs mean the same from any folder. */
export interface Repository {
  readonly git: Git;
  readonly root: string;
  /** The `.git` folder that all worktrees share. */
  readonly commonDir: string;
  readonly objectsDir: string;
  readonly hooksDir: string;
  readonly indexFile: string;
  readonly objectFormat: string;
  /** The id of the empty tree, which serves as the base of a first commit. */
  readonly emptyTree: string;
}

export async function openRepository(
  cwd: string,
  env: NodeJS.ProcessEnv,
  settings: readonly string[] = [],
): Promise<Repository> {
  const paths = ["objects", "hooks", "index"].flatMap((name) => ["--git-path", name]);
  const asked = ["--show-toplevel", "--git-dir", "--git-common-dir", ...paths, "--show-object-format"];
  const answer = await new Git(cwd, env).text(["rev-parse", "--path-format=absolute", ...asked]);
  const [root = "", gitDir, commonDir = "", objectsDir = "", hooksDir = "", indexFile = "", objectFormat = ""] =
    answer.split("\n");
  // In a hook these variables may be relative to another folder than the root, so they are set as absolute paths.
  const git = new Git(root, { ...env, GIT_DIR: gitDir, GIT_WORK_TREE: root, GIT_INDEX_FILE: indexFile }, settings);
  const emptyTree = createHash(objectFormat).update("tree 0\0").digest("hex");
  return { git, root, commonDir, objectsDir, hooksDir, indexFile, objectFormat, emptyTree };
}

export async function findCommit({ git }: Repository, revision: string): Promise<string | undefined> {
  const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`];
  return (await git.text(args, { allow: [1, 128] })) || undefined;
}

export async function requireCommit(repository: Repository, revision: string): Promise<string> {
  const commit = await findCommit(repository, revision);
  if (commit) return commit;
  const message = `${quote(revision)} is no commit in this checkout: check the name, or fetch it.`;
  throw new Refusal("invalid_argument", message);
}

/** Returns an empty string on a detached HEAD. */
export function currentBranch({ git }: Repository): Promise<string> {
  return git.text(["symbolic-ref", "--quiet", "--short", "HEAD"], { allow: [1] });
}

/** Returns the tree of the staged files. It uses a copy of the index, so it never contends for the index's lock. */
export async function stagedTree({ git, indexFile, emptyTree }: Repository): Promise<string> {
  if (!existsSync(indexFile)) return emptyTree;
  const scratch = scratchFolder();
  try {
    const copy = join(scratch.path, "index");
    copyFileSync(indexFile, copy);
    return await git.text(["write-tree"], { env: { GIT_INDEX_FILE: copy } });
  } finally {
    await scratch.remove();
  }
}
