import { quote, Refusal } from "../../contracts/refusal.js";
import { type Repository, requireCommit } from "./repository.js";

export interface Commit {
  readonly id: string;
  readonly tree: string;
  readonly parents: readonly string[];
  readonly message: string;
}

/** The commits that are reachable from `tip` but not from `start`, as in `start..tip`. */
export interface Range {
  readonly start: string | undefined;
  readonly tip: string;
}

/** Parses `A..B` or `A...B`, where a missing side means HEAD. A single revision has no `start`. */
export async function readRange(repository: Repository, text: string): Promise<Range> {
  const [, from, to] = /^(.*?)\.{2,3}(.*)$/s.exec(text) ?? [];
  if (from === undefined) return { start: undefined, tip: await requireCommit(repository, text) };
  const [start, tip] = await Promise.all([
    requireCommit(repository, from || "HEAD"),
    requireCommit(repository, to || "HEAD"),
  ]);
  return { start, tip };
}

/** Lists commits newest first, with every commit before its parents. */
export async function listCommits({ git }: Repository, { start, tip }: Range): Promise<string[]> {
  return (await git.text(["rev-list", "--topo-order", tip, ...(start ? [`^${start}`] : []), "--"]))
    .split("\n")
    .filter(Boolean);
}

/** Reads the raw commit object, because `git log` hides the parents of the oldest commit in a shallow clone. */
export async function readCommit({ git }: Repository, id: string): Promise<Commit> {
  const object = await git.text(["cat-file", "commit", id]);
  const [header = ""] = object.split("\n\n", 1);
  const values = (field: string): string[] =>
    header.split("\n").flatMap((line) => (line.startsWith(`${field} `) ? line.slice(field.length + 1) : []));
  return { id, tree: values("tree")[0] ?? "", parents: values("parent"), message: object.slice(header.length + 2) };
}

export async function mergeBase({ git }: Repository, one: string, other: string): Promise<string> {
  const base = await git.text(["merge-base", one, other], { allow: [1] });
  if (base) return base;
  throw new Refusal("invalid_argument", `${quote(one)} and ${quote(other)} share no history: fetch all of it.`);
}

export async function isAncestor({ git }: Repository, ancestor: string, commit: string): Promise<boolean> {
  return (await git.run(["merge-base", "--is-ancestor", ancestor, commit], { allow: [1] })).code === 0;
}

const MERGE_IDENTITY = {
  GIT_AUTHOR_NAME: "muster",
  GIT_AUTHOR_EMAIL: "",
  GIT_COMMITTER_NAME: "muster",
  GIT_COMMITTER_EMAIL: "",
};

/** Returns the tree from merging these commits automatically. Conflicts stay in the files, with their markers. */
export async function automaticMerge({ git }: Repository, [first = "", ...others]: readonly string[]): Promise<string> {
  let [merged, tree] = [first, ""];
  for (const [index, other] of others.entries()) {
    const args = ["merge-tree", "--write-tree", "--allow-unrelated-histories", merged, other];
    tree = (await git.text(args, { allow: [1] })).split("\n")[0] ?? "";
    if (index === others.length - 1) break;
    merged = await git.text(["commit-tree", "--no-gpg-sign", "-p", merged, "-p", other, "-m", "merge", tree], {
      env: MERGE_IDENTITY,
    });
  }
  return tree;
}
