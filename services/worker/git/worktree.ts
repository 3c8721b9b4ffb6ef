import { rmSync } from "node:fs";
import { z } from "zod";
import { changedFiles, literal } from "../../../libs/checkout/git/changes.js";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { replaceFile } from "../../../libs/common/files/replace-file.js";
import type { ChangedFile } from "../../../libs/contracts/index.js";

/** The state that is saved beside a worktree, so that another worker can take the worktree over. */
export const stateSchema = z.object({
  /** How many of the job's runs had succeeded when the worktree was created. One more makes its work outdated. */
  successes: z.number(),
  /** The commit that the work is on top of. */
  base: z.string(),
  /** True if `setup` has succeeded since the base last changed. */
  isSetUp: z.boolean(),
  /** The path and blob of each file that `setup` or `check` created. These files are left out of the commit. */
  litter: z.array(z.tuple([z.string(), z.string()])),
  /** The work's tree from before `setup` or `check` started. It is cleared once their output has been undone. */
  commandOn: z.string(),
  /** The files that the last rebase could not merge. */
  conflicts: z.array(z.string()),
});

export type WorktreeState = z.output<typeof stateSchema>;

const GITLINK = "160000";
const [NAME, EMAIL] = ["Muster worker", "worker@muster.invalid"];

/** A git worktree for one job. Its branch is kept at the base plus at most one commit, whatever the agent does. */
export class Worktree {
  constructor(
    private readonly repository: Repository,
    private readonly branch: string,
    private readonly stateFile: string,
    public state: WorktreeState,
  ) {}

  get path(): string {
    return this.repository.root;
  }

  get base(): string {
    return this.state.base;
  }

  get conflicts(): readonly string[] {
    return this.state.conflicts;
  }

  saveState(changes: Partial<WorktreeState>): void {
    this.state = { ...this.state, ...changes };
    replaceFile(this.stateFile, JSON.stringify(this.state), 0o600);
  }

  /** Stages all current work, committed or not, and returns the id of its tree. */
  async tree(): Promise<string> {
    const { git } = this.repository;
    await this.#undoCommandOutput();
    const tree = await this.#stageAll();
    if (this.state.litter.length === 0) return tree;
    const litter = new Map(this.state.litter);
    const files = await changedFiles(this.repository, { base: this.base, tree });
    const paths = files.filter(({ path, new_blob }) => litter.get(path) === new_blob).map(({ path }) => literal(path));
    if (paths.length === 0) return tree;
    const fromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];
    await git.run(["reset", "--quiet", this.base, ...fromInput], { input: paths.join("\0") });
    return git.text(["write-tree"]);
  }

  async isEmpty(tree: string): Promise<boolean> {
    return tree === (await this.#treeOf(this.base));
  }

  /** Points the branch at a single commit of `tree` on top of the base. The files on disk do not change. */
  async commit(tree: string, message: string | Buffer): Promise<string> {
    const commit = await this.#commitTree(tree, message);
    await this.#pointAt(commit);
    return commit;
  }

  /** Runs `setup` or `check` on the work `tree`, and keeps the files that the command writes out of the work. */
  async excludingOutput<Value>(tree: string, step: () => Promise<Value>): Promise<Value> {
    this.saveState({ commandOn: tree });
    try {
      return await step();
    } finally {
      await this.#undoCommandOutput();
    }
  }

  /** Rebases the work `tree` onto another base, and returns the new tree. Conflicts stay in it with their markers. */
  async rebase(tree: string, base: string): Promise<string> {
    const { git } = this.repository;
    // Both sides get the old base as their parent, so that commits dropped by a force-push do not come back.
    const sides = [await this.#commitTree(await this.#treeOf(base), "Base"), await this.#commitTree(tree, "Work")];
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides];
    const [merged = "", ...conflicts] = (await git.text(args, { allow: [1] })).split("\0").filter(Boolean);
    const commit = await this.#commitTree(merged, "Work in progress", base);
    await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", merged]);
    // A rebase does not update a submodule's folder, which must not look as if the agent had reverted it.
    const behind = (await changedFiles(this.repository, { base: merged, tree })).filter(isMovedLink);
    const litter = [...behind.map(pathAndBlob), ...this.state.litter];
    this.saveState({ base, isSetUp: false, litter, conflicts: [...new Set([...this.conflicts, ...conflicts])] });
    await this.#pointAt(commit);
    return merged;
  }

  /** Returns the conflicting files that still have conflict markers in `tree`. */
  async unresolved(tree: string): Promise<string[]> {
    if (this.conflicts.length === 0) return [];
    return this.#grep(tree, ["-E", "^(<{7,}|>{7,}) [0-9a-f]{40}"], this.conflicts.map(literal));
  }

  /** Returns the files that contain one of `words` in `tree` but none on the base. The words go through stdin. */
  async findNewlyContaining(tree: string, words: readonly string[]): Promise<string[]> {
    if (words.length === 0) return [];
    const search = (source: string): Promise<string[]> => this.#grep(source, ["-F", "-f", "-"], [], words.join("\n"));
    const paths = await search(tree);
    const before = paths.length > 0 ? await search(this.base) : [];
    return paths.filter((path) => !before.includes(path));
  }

  /** Returns whether the worktree can be removed: it has no work, or another ref or `delivered` has all of it. */
  async isSaved(delivered?: string): Promise<boolean> {
    const { git } = this.repository;
    const tree = await this.tree();
    if ((await this.isEmpty(tree)) || (delivered && tree === (await this.#treeOf(delivered)))) return true;
    if (tree !== (await this.#treeOf("HEAD"))) return false;
    const refs = await git.text(["for-each-ref", "--format=%(refname)", "--contains", "HEAD"]);
    return refs.split("\n").some((ref) => ref !== "" && ref !== `refs/heads/${this.branch}`);
  }

  /** Restores the tracked files that a command changed. New files stay, because the next command may need them. */
  async #undoCommandOutput(): Promise<void> {
    const { git } = this.repository;
    const { commandOn: tree } = this.state;
    if (!tree) return;
    const files = await changedFiles(this.repository, { base: tree, tree: await this.#stageAll() });
    const added = files.filter(({ old_mode }) => old_mode === "000000");
    if (files.length > 0) await git.run(["read-tree", tree]);
    if (files.length > added.length) await git.run(["checkout-index", "--all", "--force"]);
    this.saveState({ commandOn: "", litter: [...added, ...files.filter(isMovedLink)].map(pathAndBlob) });
  }

  async #stageAll(): Promise<string> {
    const { git, indexFile } = this.repository;
    // No other process uses this worktree now, so any index lock was left by a killed process.
    rmSync(`${indexFile}.lock`, { force: true });
    const tree = await this.#stageFiles();
    const files = await changedFiles(this.repository, { base: this.base, tree });
    const links = files.filter(({ old_mode, new_mode }) => new_mode === GITLINK && old_mode !== GITLINK);
    // An agent's `git add` stages a nested repository as a link, which is a submodule only with .gitmodules.
    if (links.length === 0 || files.some(({ path }) => path === ".gitmodules")) return tree;
    const input = links.map(({ path }) => `${path}\0`).join("");
    await git.run(["update-index", "--force-remove", "-z", "--stdin"], { input });
    return this.#stageFiles();
  }

  /**
   * Git would stage a nested repository as a link to a commit that nobody else has, or fail if there is no commit. A
   * placeholder in the index makes git stage that folder's files instead, and `add` removes the placeholder.
   */
  async #stageFiles(): Promise<string> {
    const { git } = this.repository;
    const opened = new Set<string>();
    for (;;) {
      const untracked = (await git.text(["ls-files", "-z", "--others", "--exclude-standard"])).split("\0");
      const folders = untracked.filter((path) => path.endsWith("/") && !opened.has(path));
      if (folders.length === 0) break;
      for (const folder of folders) opened.add(folder);
      const blob = await git.text(["hash-object", "-w", "--stdin"]);
      const input = folders.map((folder) => `100644 ${blob}\t${folder}.muster-placeholder\0`).join("");
      await git.run(["update-index", "-z", "--index-info"], { input });
    }
    await git.run(["add", "--all"]);
    return git.text(["write-tree"]);
  }

  /** Returns the paths of the files in the tree or commit `source` that match. */
  async #grep(source: string, pattern: readonly string[], paths: readonly string[], input = ""): Promise<string[]> {
    const args = ["grep", "-lz", "--no-color", "--no-recurse-submodules", ...pattern, source, "--", ...paths];
    const found = await this.repository.git.text(args, { input, allow: [1] });
    return found.split("\0").flatMap((entry) => entry.slice(source.length + 1) || []);
  }

  async #pointAt(commit: string): Promise<void> {
    await this.repository.git.run(["update-ref", `refs/heads/${this.branch}`, commit]);
    await this.repository.git.run(["symbolic-ref", "HEAD", `refs/heads/${this.branch}`]);
  }

  #treeOf(commit: string): Promise<string> {
    return this.repository.git.text(["rev-parse", `${commit}^{tree}`]);
  }

  /** Commits as the user, or as "Muster worker" if git has no identity configured. */
  #commitTree(tree: string, input: string | Buffer, parent = this.base): Promise<string> {
    const { git } = this.repository;
    const args = ["commit-tree", "-p", parent, tree];
    const env = {
      GIT_AUTHOR_NAME: NAME,
      GIT_AUTHOR_EMAIL: EMAIL,
      GIT_COMMITTER_NAME: NAME,
      GIT_COMMITTER_EMAIL: EMAIL,
    };
    return git.text(args, { input }).catch(() => git.text(args, { input, env }));
  }
}

function isMovedLink({ old_mode, new_mode }: ChangedFile): boolean {
  return old_mode === GITLINK && new_mode === GITLINK;
}

function pathAndBlob({ path, new_blob }: ChangedFile): [string, string] {
  return [path, new_blob];
}
