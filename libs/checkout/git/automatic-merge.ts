import { pathText } from "./printable.js";
import type { Repository } from "./repository.js";

export interface AutomaticMerge {
  /** Conflicts stay in the files, with their markers. */
  readonly tree: string;
  readonly conflicts: ReadonlySet<string>;
}

const IDENTITY = {
  GIT_AUTHOR_NAME: "muster",
  GIT_AUTHOR_EMAIL: "",
  GIT_COMMITTER_NAME: "muster",
  GIT_COMMITTER_EMAIL: "",
};

const MERGE_TREE = ["merge-tree", "--write-tree", "--allow-unrelated-histories", "-z", "--name-only", "--no-messages"];

/**
 * Merges the commits one after another, without touching the index or the working tree. It ignores `.gitattributes`, with
 * which the checked-out branch could hide a conflict, as by `merge=union`.
 */
export async function automaticMerge(
  repository: Repository,
  [first = "", ...others]: readonly string[],
): Promise<AutomaticMerge> {
  const { git, commonDir, emptyTree } = repository;
  // Git reads attributes from the folder that it runs in and, since 2.41, from a tree that its settings may name.
  const env = { GIT_WORK_TREE: commonDir, GIT_ATTR_SOURCE: emptyTree };
  const conflicts = new Set<string>();
  let [merged, tree] = [first, ""];
  for (const [index, other] of others.entries()) {
    const { stdout } = await git.run([...MERGE_TREE, merged, other], { allow: [1], cwd: commonDir, env });
    const [id = "", ...names] = stdout.toString("latin1").split("\0").filter(Boolean);
    tree = id;
    for (const name of names) conflicts.add(pathText(Buffer.from(name, "latin1")));
    if (index < others.length - 1) merged = await temporaryCommit(repository, tree, [merged, other]);
  }
  return { tree, conflicts };
}

/** Writes a commit that no branch points to, because `git merge-tree` takes only commits. */
export function temporaryCommit({ git }: Repository, tree: string, parents: readonly string[]): Promise<string> {
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), "-m", "merge", tree];
  return git.text(args, { env: IDENTITY });
}
