import { join } from "node:path";
import { type Comparison, literal } from "../../../libs/checkout/git/changes.js";
import { isAncestor } from "../../../libs/checkout/git/history.js";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { readTreeFiles } from "../../../libs/checkout/git/tree-files.js";
import { replaceFile } from "../../../libs/common/files/replace-file.js";
import type { FolderProblem } from "../model/folder-problems.js";
import { LandingRefused } from "../model/landing-error.js";
import { draftCommit, findNewMatches, rebaseTree, treeOf } from "./commits.js";
import { findIgnoredWork, findProblems } from "./find-problems.js";
import type { Folder, Reading } from "./folder.js";
import { asInput, feedPaths, isCoveredBy, listDiff, listPaths, readRegularFile, showPath } from "./paths.js";
import { listIgnored } from "./stage-files.js";
import { pickConfig, readConfig } from "./user-checkout.js";
import type { WorktreeState } from "./worktree-state.js";

/** The agent's own edits as a tree on the base, and what is wrong with them. */
export interface Work {
  readonly tree: string;
  readonly problems: readonly FolderProblem[];
}

/** The markers that `rebaseTree` writes, which name commits. */
const REBASE_MARKER = "^(<{7,}|>{7,}) [0-9a-f]{40}";
const LFS_POINTER = /^version https:\/\/git-lfs\S+\n(?:ext-.*\n)*oid sha256:(\w{64})\n/;

/** The folder in which an agent does one job. It outlives an attempt that fails. */
export class Worktree {
  readonly repository: Repository;

  constructor(
    readonly folder: Folder,
    private readonly stateFile: string,
    public state: WorktreeState,
  ) {
    this.repository = folder.repository;
  }

  get path(): string {
    return this.folder.path;
  }

  get base(): string {
    return this.state.base;
  }

  saveState(changes: Partial<WorktreeState>): void {
    this.state = { ...this.state, ...changes };
    replaceFile(this.stateFile, JSON.stringify(this.state), 0o600);
  }

  async isEmpty(tree: string): Promise<boolean> {
    return tree === (await treeOf(this.repository, this.base));
  }

  /**
   * Returns the agent's own edits, committed or not. If it made them on another commit, they are moved to the base.
   *
   * @param settled The kinds of problem that no longer count.
   */
  async collect(settled: ReadonlySet<FolderProblem["kind"]> = new Set()): Promise<Work> {
    await this.#finishSetup();
    const reading = await this.#read();
    const madeBySetup = new Set([...this.state.setupIgnored, ...this.state.litter.map(([path]) => path)]);
    const setup = { paths: madeBySetup, endedAt: this.state.setupEndedAt };
    const problems = (await findProblems(this.folder, this.base, reading, setup)).filter(
      ({ kind }) => !settled.has(kind),
    );
    // A link may come from the other commit, so it is looked at again after the move.
    if (problems.some(({ kind }) => kind !== "symlink")) return { tree: reading.tree, problems };

    let { tree } = reading;
    const conflicts: string[] = [];
    for (const base of reading.agent.otherBases) {
      if (await this.#onlyHeadMoved(reading, base)) continue;
      const moved = await rebaseTree(this.repository, { base, tree }, this.base);
      tree = moved.tree;
      conflicts.push(...moved.conflicts);
    }
    if (tree === reading.tree && conflicts.length === 0) return { tree, problems };
    await this.#checkOut({ base: this.base, tree }, conflicts);
    const changes = await listDiff(this.repository.git, ["diff-tree", "-r", reading.tree, tree]);
    const notice = {
      kind: "other_base",
      paths: [...new Set([...changes.map(({ path }) => showPath(path)), ...conflicts])],
    } as const;
    return { tree, problems: [...(await this.collect(settled)).problems, notice] };
  }

  /** Moves the work `tree` onto another base, and returns the new tree. A conflict stays in it, with its markers. */
  async rebase(tree: string, base: string): Promise<string> {
    const moved = await rebaseTree(this.repository, { base: this.base, tree }, base);
    await this.#checkOut({ base, tree: moved.tree }, moved.conflicts);
    return moved.tree;
  }

  /**
   * Makes a pull request's whole change part of the work, so that the work can be moved onto the base branch.
   *
   * @param fork The commit at which the branch of `tip` left the base branch.
   */
  async includeBranch(tip: string, fork: string): Promise<void> {
    const { repository } = this;
    const { merges } = this.state;
    if (merges === tip) return;
    const { tree } = await this.collect();
    // The work lacks what has been pushed to the branch since it began.
    const moved = await rebaseTree(repository, { base: merges ?? this.base, tree }, tip);
    await this.#checkOut({ base: merges ? this.base : fork, tree: moved.tree }, moved.conflicts, { merges: tip });
  }

  /** Replaces the agent's history with one commit of the work `tree`, so that each turn starts from a clean state. */
  squash(tree: string): Promise<void> {
    return this.#checkOut({ base: this.base, tree }, []);
  }

  /** Takes over a linked worktree of version 0.1.0. Nobody knows who made its ignored files, so none of them lands. */
  async adopt(): Promise<void> {
    const { tree } = await this.#read();
    this.state = { ...this.state, setupIgnored: await listIgnored(this.folder.git) };
    await this.#checkOut({ base: this.base, tree }, []);
  }

  /** Runs `setup`, and keeps all that it writes out of the work `tree`. */
  async runSetup<Value>(tree: string, setup: () => Promise<Value>): Promise<Value> {
    this.saveState({ commandOn: tree, ignoredBefore: await this.#listOwnIgnored() });
    try {
      return await setup();
    } finally {
      await this.#finishSetup();
    }
  }

  /** Returns those of the last rebase's conflicts that still have their markers in `tree`. */
  async unresolved(tree: string): Promise<string[]> {
    const { conflicts } = this.state;
    if (conflicts.length === 0) return [];
    const marked = await findNewMatches(
      this.repository,
      { base: this.base, tree },
      [REBASE_MARKER],
      "--extended-regexp",
    );
    return marked.filter((path) => conflicts.includes(path));
  }

  /** Returns the files of the work that contain one of `secrets`, and did not on the base. */
  async findSecrets(tree: string, secrets: readonly string[]): Promise<string[]> {
    if (secrets.length === 0) return [];
    // For a file in Git LFS, the tree has only a pointer.
    const large = [...(await this.listLargeFiles(tree)).keys()];
    const args = ["grep", "-lzF", "--no-color", "-f", "-", "--", ...large.map(literal)];
    const found = large.length > 0 ? await this.folder.git.text(args, { input: secrets.join("\n"), allow: [1] }) : "";
    return [
      ...(await findNewMatches(this.repository, { base: this.base, tree }, secrets)),
      ...found.split("\0").filter(Boolean),
    ];
  }

  /** @param madeByCheck The ignored paths that `setup` and `check` make in a fresh checkout of the work. */
  async findIgnoredWork(tree: string, madeByCheck: readonly string[]): Promise<FolderProblem | undefined> {
    const generated = new Set(madeByCheck);
    const ignored = (await this.#listOwnIgnored()).filter((path) => !isCoveredBy(generated, path));
    return findIgnoredWork(this.folder, { base: this.base, tree }, ignored);
  }

  /** Returns the files of the work that Git LFS stores, with the ids of their contents. Call it after `collect` or `rebase`. */
  async listLargeFiles(tree: string): Promise<Map<string, string>> {
    const changes = await listDiff(this.repository.git, ["diff-tree", "-r", this.base, tree]);
    const files = changes.filter(({ newMode }) => newMode.startsWith("100")).map(({ path }) => path);
    const answers = await listPaths(
      this.folder.git,
      ["check-attr", "--cached", "-z", "--stdin", "filter"],
      asInput(files),
    );
    const tracked = files.filter((_, index) => answers[index * 3 + 2] === "lfs").map(showPath);
    const ids = new Map<string, string>();
    for (const [path, { bytes }] of await readTreeFiles(this.repository, tree, tracked)) {
      const id = LFS_POINTER.exec(bytes.toString("latin1", 0, 1024))?.[1];
      if (id) ids.set(path, id);
      else if (bytes.length > 0)
        throw new LandingRefused(`Git LFS tracks ${path}, and the worker's machine has no git-lfs: install it.`);
    }
    return ids;
  }

  /** Whether HEAD went back to an ancestor and the files stayed, as after `git reset --soft`. */
  async #onlyHeadMoved({ tree, touched }: Reading, ancestor: string): Promise<boolean> {
    if (!(await isAncestor(this.repository, ancestor, this.base))) return false;
    const differsFrom = async (other: string): Promise<string[]> =>
      (await listDiff(this.repository.git, ["diff-tree", "-r", ancestor, other])).map(({ path }) => path);
    const [onBase, inFolder] = [await differsFrom(this.base), new Set(await differsFrom(tree))];
    return onBase.every((path) => inFolder.has(path)) && onBase.some((path) => !touched.has(path));
  }

  async #read(): Promise<Reading> {
    const { litter, setupIgnored, setupSubmodules } = this.state;
    const reading = await this.folder.read(this.base, new Set(setupIgnored));
    const isFromSetup = (pairs: WorktreeState["litter"]): ((key: string, value: string) => boolean) => {
      const known = new Map(pairs);
      return (key, value) => known.get(key) === value;
    };
    const [isLitter, isSetupChange] = [isFromSetup(litter), isFromSetup(setupSubmodules)];
    const unpublished = new Map([...reading.unpublished].filter(([path, text]) => !isSetupChange(path, text)));
    if (litter.length === 0) return { ...reading, unpublished };
    const { git } = this.folder;
    const added = await listDiff(git, ["diff-tree", "-r", "--diff-filter=A", this.base, reading.tree]);
    const paths = added.filter(({ path, newId }) => isLitter(path, newId)).map(({ path }) => path);
    await feedPaths(git, ["update-index", "--force-remove", "-z", "--stdin"], paths);
    return { ...reading, unpublished, tree: await git.text(["write-tree"]) };
  }

  /** Records what `setup` has made, and restores the tracked files that it has changed. It also runs after a crash. */
  async #finishSetup(): Promise<void> {
    const { commandOn: tree, ignoredBefore, setupIgnored, litter } = this.state;
    if (!tree) return;
    const { git } = this.folder;
    await this.folder.restore(tree);
    const made = (await this.#listOwnIgnored()).filter((path) => !ignoredBefore.includes(path));
    const after = await this.folder.read(this.base, new Set([...setupIgnored, ...made]));
    const added = await listDiff(git, ["diff-tree", "-r", "--diff-filter=A", tree, after.tree]);
    await git.run(["read-tree", "--reset", tree]);
    const config = await readConfig(git, readRegularFile(join(this.path, ".git/config")));
    this.saveState({
      commandOn: "",
      setupEndedAt: Date.now(),
      ignoredBefore: [],
      setupIgnored: [...setupIgnored, ...made],
      litter: [...litter, ...added.map(({ path, newId }): [string, string] => [path, newId])],
      setupSubmodules: [...after.unpublished],
      setupFilters: pickConfig(config, /^filter\.(?!lfs\.)/).map(([key, value]) => [key, value]),
    });
  }

  /** The ignored paths that `setup` did not make. */
  async #listOwnIgnored(): Promise<string[]> {
    const madeBySetup = new Set(this.state.setupIgnored);
    return (await listIgnored(this.folder.git)).filter((path) => !isCoveredBy(madeBySetup, path));
  }

  async #checkOut(
    { base, tree }: Comparison,
    newConflicts: readonly string[],
    more: Partial<WorktreeState> = {},
  ): Promise<void> {
    const { branch, isSetUp } = this.state;
    const isBase = tree === (await treeOf(this.repository, base));
    const head = isBase ? base : await draftCommit(this.repository, { base, tree });
    await this.folder.checkOut({ base, tree, head, branch });
    const conflicts = [...new Set([...this.state.conflicts, ...newConflicts])];
    this.saveState({ ...more, base, conflicts, isSetUp: isSetUp && base === this.base });
  }
}
