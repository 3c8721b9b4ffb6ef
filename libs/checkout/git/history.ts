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

/** Returns every best common ancestor. Unrelated commits have none, and criss-cross merges leave several. */
export async function mergeBases({ git }: Repository, one: string, other: string): Promise<string[]> {
  return (await git.text(["merge-base", "--all", one, other], { allow: [1] })).split("\n").filter(Boolean);
}

/** Returns the newest commit that both commits reach along first parents, or the empty tree if there is none. */
export async function firstParentBase({ git, emptyTree }: Repository, one: string, other: string): Promise<string> {
  // `--exclude-first-parent-only` would list less, but git 2.39 can follow a merge's other parents in spite of it.
  const lineOf = async (tip: string) => (await git.text(["rev-list", "--first-parent", tip, "--"])).split("\n");
  const [line, otherLine] = await Promise.all([lineOf(one), lineOf(other)]);
  const shared = new Set(otherLine);
  return line.find((id) => shared.has(id)) ?? emptyTree;
}

/** Whether a commit in the range adds or removes a file with this content. */
export async function touchesBlob({ git }: Repository, { start, tip }: Range, blob: string): Promise<boolean> {
  const search = ["log", "-1", "--format=%H", "--diff-merges=separate", "--no-patch", `--find-object=${blob}`];
  return (await git.text([...search, tip, ...(start ? [`^${start}`] : []), "--"])) !== "";
}
