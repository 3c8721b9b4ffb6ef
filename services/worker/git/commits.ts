import { type Comparison, changedFiles, literal } from "../../../libs/checkout/git/changes.js";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { LandingRefused } from "../model/landing-error.js";
import type { Mirror } from "./mirror.js";

const WORKER_IDENTITY = {
  GIT_AUTHOR_NAME: "Muster worker",
  GIT_AUTHOR_EMAIL: "worker@muster.invalid",
  GIT_COMMITTER_NAME: "Muster worker",
  GIT_COMMITTER_EMAIL: "worker@muster.invalid",
};

/** Signing may ask for a passphrase, which nobody is there to type. */
const SIGNING_TIMEOUT_MS = 60_000;
/** With more paths than this, a search covers the whole tree, to keep the command line short. */
const MAX_PATHSPECS = 500;

export function treeOf({ git }: Repository, commit: string): Promise<string> {
  return git.text(["rev-parse", `${commit}^{tree}`]);
}

/** Makes a commit that is never published. */
export function draftCommit(
  { git }: Repository,
  { base, tree }: Comparison,
  message = "Work in progress",
): Promise<string> {
  return git.text(["commit-tree", "-p", base, tree], { input: message, env: WORKER_IDENTITY });
}

/** Makes a commit as the user would: with their name if git knows it, and signed if their settings say so. */
export async function finalCommit(
  mirror: Mirror,
  { objectsDir }: Repository,
  { base, tree }: Comparison,
  input: string,
  merged?: string,
): Promise<string> {
  const parents = ["-p", base, ...(merged ? ["-p", merged] : [])];
  const git = await mirror.gitWithCredentials(objectsDir);
  const [signs, identity] = await Promise.all([
    git.text(["config", "--type=bool", "--default=false", "commit.gpgsign"]),
    git.run(["var", "GIT_AUTHOR_IDENT"], { allow: [128] }),
  ]);
  const env = identity.code === 0 ? {} : WORKER_IDENTITY;
  if (signs !== "true") return git.text(["commit-tree", ...parents, tree], { input, env });
  const signal = AbortSignal.timeout(SIGNING_TIMEOUT_MS);
  return git.text(["commit-tree", "-S", ...parents, tree], { input, env, signal }).catch((error: Error) => {
    const cause = signal.aborted ? "Signing did not finish in a minute: the key may need a passphrase." : error.message;
    throw new LandingRefused(`The commit cannot be signed, as commit.gpgsign requires. ${cause}`);
  });
}

/** Applies the difference between `base` and `tree` to the commit `onto`. A conflict stays in the tree, with its markers. */
export async function rebaseTree(
  repository: Repository,
  { base, tree }: Comparison,
  onto: string,
): Promise<{ tree: string; conflicts: string[] }> {
  // With the old base as the parent of both sides, a base that was rewritten brings back nothing that it has dropped.
  const sides = await Promise.all(
    [`${onto}^{tree}`, tree].map((side) => draftCommit(repository, { base, tree: side })),
  );
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides];
  const [merged = "", ...conflicts] = (await repository.git.text(args, { allow: [1] })).split("\0").filter(Boolean);
  return { tree: merged, conflicts };
}

/**
 * Returns the changed files that match one of `patterns` and did not match on the base. The patterns stay off the
 * command line, since they may be secrets.
 */
export async function findNewMatches(
  repository: Repository,
  change: Comparison,
  patterns: readonly string[],
  syntax: "--fixed-strings" | "--extended-regexp" = "--fixed-strings",
): Promise<string[]> {
  if (patterns.length === 0) return [];
  const changed = (await changedFiles(repository, change)).map(({ path }) => path);
  const search = async (tree: string, paths: readonly string[]): Promise<string[]> => {
    if (paths.length === 0) return [];
    // A name that starts with a quote stands for one that is not UTF-8.
    const isListable = paths.length <= MAX_PATHSPECS && !paths.some((path) => path.startsWith('"'));
    const args = ["grep", "-lz", syntax, "--no-color", "--no-recurse-submodules", "-f", "-", tree, "--"];
    const options = { input: patterns.join("\n"), allow: [1] };
    const found = await repository.git.text([...args, ...(isListable ? paths.map(literal) : [])], options);
    return found.split("\0").flatMap((entry) => entry.slice(tree.length + 1) || []);
  };
  const now = await search(change.tree, changed);
  const before = await search(change.base, now);
  return now.filter((path) => !before.includes(path));
}
