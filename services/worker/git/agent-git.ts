import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { automaticMerge, temporaryCommit } from "../../../libs/checkout/git/automatic-merge.js";
import { Git } from "../../../libs/checkout/git/git.js";
import { scratchFolder } from "../../../libs/common/files/scratch-folder.js";
import { baseCandidates, type ReflogEntry } from "../model/base-candidates.js";
import type { Mirror, WorkTree } from "./mirror.js";
import { FROZEN_REMOTE } from "./own-git.js";
import { type DiffEntry, listDiff, listPaths, readRegularFile, showPath, statOf } from "./paths.js";
import { configText, UNATTENDED } from "./user-checkout.js";

/** What an agent has done with git in its folder. */
export interface AgentGit {
  readonly head: string | undefined;
  /** Published commits other than the base that the folder's files may be based on. */
  readonly otherBases: readonly string[];
  /** HEAD shares no history with the remote. */
  readonly isOrphan: boolean;
  /** How the agent's index differs from the base. */
  readonly staged: readonly DiffEntry[];
  /** Files that a sparse checkout leaves out. */
  readonly skipped: ReadonlySet<string>;
  /** Files that were changed in a stash, or on a branch of the agent's that HEAD does not contain. */
  readonly changedElsewhere: readonly string[];
  /** The commits of those stashes and branches. */
  readonly setAside: readonly string[];
  /** Commits that the agent made on a detached HEAD, and then switched away from. */
  readonly abandoned: readonly string[];
  readonly hasUnfinishedMerge: boolean;
  /** A command that can leave conflict markers has run. */
  readonly hasMerged: boolean;
  readonly hasWorktrees: boolean;
}

export const NO_AGENT_GIT: AgentGit = {
  ...{ head: undefined, otherBases: [], staged: [], skipped: new Set(), changedElsewhere: [] },
  ...{ setAside: [], abandoned: [] },
  ...{ isOrphan: false, hasUnfinishedMerge: false, hasMerged: false, hasWorktrees: false },
};

/** The parts of `.git` that are only data. */
const DATA = /^(HEAD|MERGE_HEAD|packed-refs|refs|logs|index|sharedindex\..*)$/;

/**
 * Reads the agent's repository through a copy that has none of its configuration or hooks.
 *
 * @param published The commits whose history the agent was given.
 */
export async function readAgentGit(
  workTree: WorkTree,
  mirror: Mirror,
  base: string,
  published: readonly string[],
): Promise<AgentGit> {
  const gitDir = findGitDir(workTree.path);
  if (!gitDir) return NO_AGENT_GIT;
  const scratch = scratchFolder();
  try {
    const git = copyData(gitDir, scratch.path, workTree, mirror);
    const resolveRef = (name: string): Promise<string> =>
      git.text(["rev-parse", "--quiet", "--verify", `${name}^{commit}`], { allow: [1, 128] });
    const head = await resolveRef("HEAD");
    // After `rm -rf .git && git init`, the files are all that is known.
    if (!existsSync(join(gitDir, FROZEN_REMOTE))) return { ...NO_AGENT_GIT, head: head || undefined };

    const has = (...names: string[]): boolean => names.some((name) => existsSync(join(gitDir, name)));
    const heads = [head, has("MERGE_HEAD") ? await resolveRef("MERGE_HEAD") : ""].filter(Boolean);
    const reflog = readReflog(join(scratch.path, "logs/HEAD"));
    const stashes = readReflog(join(scratch.path, "logs/refs/stash")).map(({ to }) => to);
    const notPublished = [base, ...published].map((commit) => `^${commit}`);
    const hasIndex = existsSync(join(scratch.path, "index"));
    const [graph, changedElsewhere, staged, flagged] = await Promise.all([
      git.text(["rev-list", "--parents", "--ignore-missing", "--stdin"], {
        input: lines([...heads, ...reflog.flatMap(({ from, to }) => [from, to]), ...notPublished]),
      }),
      listPaths(
        git,
        [
          "log",
          "-z",
          "--format=",
          "--name-only",
          "--no-renames",
          "--root",
          "--diff-merges=first-parent",
          "--ignore-missing",
          "--branches",
          "--stdin",
        ],
        lines([...stashes, ...heads.map((commit) => `^${commit}`), ...notPublished]),
      ),
      hasIndex ? listDiff(git, ["diff-index", "--cached", base]) : [],
      hasIndex ? listPaths(git, ["ls-files", "-z", "-t"]) : [],
    ]);
    const ownCommits = new Map(graph.split("\n").map((line) => [line.split(" ")[0] ?? "", line.split(" ").slice(1)]));
    const newest = async (commits: readonly string[]): Promise<string[]> =>
      commits.length < 2 ? [...commits] : (await git.text(["merge-base", "--independent", ...commits])).split("\n");
    const { candidates, isOrphan } = await baseCandidates({ base, heads, reflog, ownCommits, newest });
    return {
      head: head || undefined,
      otherBases: candidates.filter((commit) => commit !== base),
      isOrphan,
      staged,
      skipped: new Set(flagged.flatMap((entry) => (entry.startsWith("S ") ? entry.slice(2) : []))),
      changedElsewhere,
      setAside: changedElsewhere.length > 0 ? await listSetAside(git, stashes, notPublished) : [],
      abandoned: reflog.flatMap(({ from, message }) =>
        ownCommits.has(from) && message.startsWith(`checkout: moving from ${from} `) ? from : [],
      ),
      hasUnfinishedMerge: has("rebase-merge", "rebase-apply") || staged.some(({ status }) => status === "U"),
      hasMerged: has("AUTO_MERGE") || stashes.length > 0 || reflog.some(({ message }) => MERGING.test(message)),
      hasWorktrees: has("worktrees") && readdirSync(join(gitDir, "worktrees")).length > 0,
    };
  } finally {
    await scratch.remove();
  }
}

/**
 * Merges each of the agent's `commits` into `tree`, to find the files in which the tree lacks their edits. In a
 * `differing` file, both have edited the same lines. The paths are as people see them.
 */
export async function findMissingEdits(
  workTree: WorkTree,
  mirror: Mirror,
  { head, tree, commits }: Readonly<{ head: string | undefined; tree: string; commits: readonly string[] }>,
): Promise<{ missing: string[]; differing: string[] }> {
  const found = { missing: [] as string[], differing: [] as string[] };
  const gitDir = findGitDir(workTree.path);
  if (!gitDir || !head || commits.length === 0) return found;
  const scratch = scratchFolder();
  try {
    const git = copyData(gitDir, scratch.path, workTree, mirror);
    const repository = { ...mirror.user, git, commonDir: scratch.path };
    const work = await temporaryCommit(repository, tree, [head]);
    for (const commit of new Set(commits)) {
      const merged = await automaticMerge(repository, [work, commit]);
      const changes = await listDiff(git, ["diff-tree", "-r", tree, merged.tree]);
      found.missing.push(...changes.map(({ path }) => showPath(path)).filter((path) => !merged.conflicts.has(path)));
      found.differing.push(...merged.conflicts);
    }
    return found;
  } finally {
    await scratch.remove();
  }
}

async function listSetAside(git: Git, stashes: readonly string[], notPublished: readonly string[]): Promise<string[]> {
  const list = async (flags: readonly string[], commits: readonly string[]): Promise<string[]> =>
    (
      await git.text(["rev-list", "--ignore-missing", "--branches", ...flags, "--stdin"], { input: lines(commits) })
    ).split("\n");
  // A stash keeps new files in its third parent.
  const tips = await list(["--no-walk"], [...stashes, ...stashes.map((stash) => `${stash}^3`)]);
  const own = new Set(await list([], [...stashes, ...notPublished]));
  return tips.filter((tip) => tip && own.has(tip));
}

const MERGING = /^(merge|pull|rebase|cherry-pick|revert|am|commit \((merge|cherry-pick)\))/;

/** In a submodule that the agent has added, `.git` is a file that points into the parent's `.git`. */
function findGitDir(folder: string): string | undefined {
  const dotGit = join(folder, ".git");
  if (statOf(dotGit)?.isDirectory()) return existsSync(join(dotGit, "HEAD")) ? dotGit : undefined;
  const target = /^gitdir: (\.\.\/.*\.git\/modules\/.*)/.exec(readRegularFile(dotGit))?.[1];
  return target && existsSync(resolve(folder, target)) ? realpathSync(resolve(folder, target)) : undefined;
}

function copyData(gitDir: string, copy: string, { objects }: WorkTree, { path, user }: Mirror): Git {
  const isPlain = (source: string): boolean => Boolean(statOf(source)?.isFile() || statOf(source)?.isDirectory());
  for (const source of [
    ...readdirSync(gitDir)
      .filter((name) => DATA.test(name))
      .map((name) => join(gitDir, name)),
    join(path, "shallow"),
  ])
    if (isPlain(source)) cpSync(source, join(copy, basename(source)), { recursive: true, filter: isPlain });
  for (const folder of ["refs", "objects/info"]) mkdirSync(join(copy, folder), { recursive: true });
  writeFileSync(join(copy, "objects/info/alternates"), lines([join(gitDir, "objects"), objects]));
  const format = [
    ["core.repositoryformatversion", "1"],
    ["extensions.objectformat", user.objectFormat],
  ] as const;
  writeFileSync(join(copy, "config"), configText(format));
  const env = { PATH: user.git.env.PATH, GIT_DIR: copy, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return new Git(copy, env, UNATTENDED);
}

function readReflog(file: string): ReflogEntry[] {
  return Array.from(
    readRegularFile(file).matchAll(/^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t?(.*)$/gm),
    ([, from = "", to = "", message = ""]) => ({ from, to, message }),
  );
}

function lines(entries: readonly string[]): string {
  return entries.map((entry) => `${entry}\n`).join("");
}
