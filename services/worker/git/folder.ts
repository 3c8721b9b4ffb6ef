import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "../../../libs/checkout/git/git.js";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { readTreeFiles } from "../../../libs/checkout/git/tree-files.js";
import { removeFolder } from "../../../libs/common/files/remove-folder.js";
import { type AgentGit, findMissingEdits, NO_AGENT_GIT, readAgentGit } from "./agent-git.js";
import type { FilterSandboxes } from "./filters.js";
import type { WorkTree } from "./mirror.js";
import { writeOwnGit } from "./own-git.js";
import { feedPaths, listDiff, MODE, readRegularFile, showPath, statOf } from "./paths.js";
import { REMOTE_BRANCHES, type Remote } from "./remote.js";
import { listIndex, type Staging, stageFiles } from "./stage-files.js";
import {
  fetchRecorded,
  isLocalUrl,
  isPublished,
  openSubmoduleRemote,
  readSubmodules,
  type Submodule,
} from "./submodules.js";
import type { Config } from "./user-checkout.js";

/** What a run contributes to the options of its folders. */
export interface RunOptions {
  /** Undefined if the worker has no sandbox. */
  readonly filterSandboxes: FilterSandboxes | undefined;
  readonly signal?: AbortSignal | undefined;
  warn(text: string): void;
}

export interface FolderOptions extends RunOptions {
  /** Returns the clean and smudge filters that `setup` has configured. */
  setupFilters(): Config;
  /** False for a stranger's branch, whose `.gitmodules` could name any repository that the user can read. */
  readonly hasSubmodules: boolean;
}

export interface Contents {
  /** A published commit. */
  readonly base: string;
  /** The files: the base, or a change on top of it. */
  readonly tree: string;
  /** The commit for HEAD. */
  readonly head: string;
  /** The branch that `base` is the tip of. Undefined in a submodule. */
  readonly branch: string | undefined;
}

/** A folder's files, as a tree. */
export interface Reading extends Staging {
  readonly tree: string;
  readonly agent: AgentGit;
  /** The submodules that hold something which a fresh clone would lack, each with a text that changes when that does. */
  readonly unpublished: ReadonlyMap<string, string>;
}

/** A folder with the files of one repository and its submodules. The worker's index for it is kept outside. */
export class Folder {
  readonly repository: Repository;
  readonly #workTree: WorkTree;

  /** @param stateDir For the worker's index, and the state of the submodules. */
  constructor(
    readonly path: string,
    readonly stateDir: string,
    readonly remote: Remote,
    private readonly options: FolderOptions,
    objects = join(stateDir, "objects"),
  ) {
    for (const folder of [path, stateDir]) mkdirSync(folder, { recursive: true });
    remote.mirror.createObjects(objects);
    this.#workTree = { path, index: join(stateDir, "index"), objects };
    this.repository = remote.mirror.repository(objects);
    // Only one process has the folder, so a lock is left from a killed one.
    rmSync(`${this.#workTree.index}.lock`, { force: true });
  }

  /** Runs on the folder's files and the worker's index. */
  get git(): Git {
    return this.gitWith(this.#workTree);
  }

  get indexFile(): string {
    return this.#workTree.index;
  }

  /** Runs on the folder's files, with the given index and objects. */
  gitWith({ index, objects }: Omit<WorkTree, "path">): Git {
    const { mirror } = this.remote;
    const filters = this.options.setupFilters();
    const confined = this.options.filterSandboxes?.confine([...mirror.fileConfig, ...filters], this.path) ?? [];
    return mirror.gitIn({ path: this.path, index, objects }, [...filters, ...confined]);
  }

  /** Writes exactly `contents`, as a fresh clone would. The files of an earlier use are kept where they are the same. */
  async reset(contents: Contents): Promise<void> {
    // Git does not write a file again when only its attributes have changed, such as its line ends.
    const args = ["diff-index", "--cached", "--quiet", contents.tree, "--", ":(glob)**/.gitattributes"];
    const update = (): Promise<void> => this.git.run(args).then(() => this.checkOut(contents, true));
    // Earlier programs may have left the folder in any state.
    if (
      existsSync(this.#workTree.index) &&
      (await update().then(
        () => true,
        () => false,
      ))
    )
      return;
    await Promise.all([this.path, this.#workTree.index, join(this.stateDir, "modules")].map(removeFolder));
    mkdirSync(this.path);
    await this.checkOut(contents);
  }

  /**
   * Writes the files, the submodules and a `.git`.
   *
   * @param cleans Also removes every other file, and what earlier programs have put into `.git`.
   */
  async checkOut({ base, tree, head, branch }: Contents, cleans = false): Promise<void> {
    const { git, remote, options } = this;
    if (await this.#usesLfs(base)) await remote.fetchLargeFiles(base, options.signal);
    const writeFiles = (): Promise<unknown> => git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);
    const [refs] = await Promise.all([this.#listRefs(), writeFiles()]);
    const { links, folders } = await listIndex(git);
    if (await this.#removeSubmodulesExcept(links)) await writeFiles();
    if (cleans) {
      // `git clean` leaves a `.git` in a folder that has tracked files.
      const gitDirs = folders.map((folder) => this.#pathOf(`${folder}.git`)).filter((path) => statOf(path));
      await Promise.all([git.run(["clean", "-ffdxq"]), ...gitDirs.map(removeFolder)]);
    }
    if (branch) refs.set(REMOTE_BRANCHES + branch, base);
    writeOwnGit(this.#workTree, remote.mirror, { head, branch, refs });
    if (links.size === 0 || !options.hasSubmodules) return;

    const [known, current] = [await this.#submodulesIn(base), await this.#submodulesIn(tree)];
    for (const [path, commit] of links) {
      const submodule = current.get(path);
      if (!submodule || submodule.isSkipped) continue;
      try {
        const folder = await this.#submodule(path, submodule, known.get(path)?.url !== submodule.url);
        // The agent may be asked to move the submodule to a newer commit.
        if (head === base) await folder.remote.fetchBranches(["*"], options.signal).catch(() => {});
        await fetchRecorded(folder.remote, commit, options.signal);
        await folder.checkOut({ base: commit, tree: commit, head: commit, branch: undefined }, cleans);
      } catch (error) {
        options.signal?.throwIfAborted();
        options.warn(`The submodule ${showPath(path)} is left empty. ${(error as Error).message}`);
        await this.#removeSubmodule(path);
        mkdirSync(this.#pathOf(path));
      }
    }
  }

  /**
   * Stores the folder's files as a tree, and leaves the worker's index on that tree.
   *
   * @param excluded Paths that are never added. A folder ends with a slash.
   */
  async read(base: string, excluded: ReadonlySet<string> = new Set()): Promise<Reading> {
    const { git } = this;
    const [refs] = await Promise.all([this.#listRefs(), this.#resetIndex(base)]);
    const { links: recorded } = await listIndex(git);
    const agent = await readAgentGit(this.#workTree, this.remote.mirror, base, [...refs.values()]);
    const current = await readSubmodules(git, readRegularFile(join(this.path, ".gitmodules")), this.remote);
    const staged = new Map(agent.staged.map((entry) => [entry.path, entry]));
    const stagedLink = (path: string): string | undefined =>
      staged.get(path)?.newMode === MODE.submodule ? staged.get(path)?.newId : undefined;

    const isRemoved = (path: string): boolean => staged.get(path)?.status === "D" && !current.has(path);
    const all = [...new Set([...recorded.keys(), ...[...current.keys()].filter(stagedLink)])].filter((path) =>
      this.#isFolder(path),
    );
    // A removed submodule that has lost its `.git` has been turned into plain files.
    const notFiles = all.filter((path) => !isRemoved(path) || existsSync(join(this.#pathOf(path), ".git")));
    const staging = await stageFiles(git, agent, new Set([...excluded, ...notFiles.map((path) => `${path}/`)]));
    await feedPaths(git, ["update-index", "--force-remove", "-z", "--stdin"], notFiles.filter(isRemoved));

    const known = all.length > 0 ? await this.#submodulesIn(base) : new Map<string, Submodule>();
    const unpublished = new Map<string, string>();
    for (const path of all.filter((kept) => !isRemoved(kept))) {
      const submodule = current.get(path) ?? known.get(path);
      const isNew = submodule?.url !== known.get(path)?.url;
      const found = await this.#readSubmodule(path, submodule, isNew, recorded.get(path), stagedLink(path));
      if ("problem" in found) unpublished.set(path, found.problem);
      else await feedPaths(git, ["update-index", "-z", "--index-info"], [`${MODE.submodule} ${found.commit}\t${path}`]);
    }
    const tree = await git.text(["write-tree"]);
    const kept = all.filter((path) => known.has(path) && !isRemoved(path));
    const listed = kept.length > 0 ? await this.#submodulesIn(tree) : known;
    for (const path of kept) if (!listed.has(path)) unpublished.set(path, "not in .gitmodules");
    return { ...staging, tree, agent, unpublished };
  }

  /** Returns the files in which the tree that was read lacks the edits of some of the agent's commits. */
  findMissingEdits({ agent, tree }: Reading, commits: readonly string[]): ReturnType<typeof findMissingEdits> {
    return findMissingEdits(this.#workTree, this.remote.mirror, { head: agent.head, tree, commits });
  }

  /** Undoes every change to the files of `tree`, and leaves the worker's index on it. Other files stay. */
  async restore(tree: string): Promise<void> {
    const { git } = this;
    await this.#resetIndex(tree);
    const changed = (await listDiff(git, ["diff-files"])).filter(({ oldMode }) => oldMode !== MODE.submodule);
    await feedPaths(
      git,
      ["checkout-index", "--force", "--index", "-z", "--stdin"],
      changed.map(({ path }) => path),
    );
  }

  async #resetIndex(tree: string): Promise<void> {
    // In a large repository, comparing is much quicker than writing the index again.
    const { code } = await this.git.run(["diff-index", "--cached", "--quiet", "--ignore-submodules=none", tree], {
      allow: [1],
    });
    if (code !== 0) await this.git.run(["read-tree", "--reset", tree]);
  }

  /** Returns the commit that the parent is to record for a submodule, if that commit is all that the folder holds. */
  async #readSubmodule(
    path: string,
    submodule: Submodule | undefined,
    isNew: boolean,
    recorded: string | undefined,
    staged: string | undefined,
  ): Promise<{ commit: string } | { problem: string }> {
    const { hasSubmodules, filterSandboxes, signal } = this.options;
    const isEmpty = readdirSync(this.#pathOf(path)).length === 0;
    if (recorded && isEmpty && !staged && !isNew) return { commit: recorded };
    // An agent in a sandbox must not be able to have the worker fetch from a URL of its choice.
    if (!submodule || !hasSubmodules || (isNew && filterSandboxes)) return { problem: "unknown URL" };
    try {
      const folder = await this.#submodule(path, submodule, isNew);
      const { address, mirror } = folder.remote;
      const isOutside =
        isNew &&
        isLocalUrl(address) &&
        (!isLocalUrl(await this.remote.url()) || !address.startsWith("/") || address.startsWith(this.path));
      if (isOutside) return { problem: "local URL" };
      if (recorded && !isNew) await fetchRecorded(folder.remote, recorded, signal);
      const known = recorded && !isNew ? recorded : mirror.user.emptyTree;
      const { head = recorded } = isEmpty ? NO_AGENT_GIT : await readAgentGit(folder.#workTree, mirror, known, []);
      const commit = (head === recorded ? staged : head) ?? recorded ?? "";
      for (const moved of new Set([commit, head ?? commit]))
        if ((isNew || moved !== recorded) && !(await isPublished(folder.remote, moved, signal)))
          return { problem: moved };
      if (isEmpty) return { commit };

      const { tree, agent, unpublished } = await folder.read(head ?? commit);
      const isClean = tree === (await folder.git.text(["rev-parse", `${head ?? commit}^{tree}`]));
      if (isClean && unpublished.size + agent.changedElsewhere.length === 0) return { commit };
      return { problem: [tree, ...unpublished.values(), ...agent.changedElsewhere].join(" ") };
    } catch (error) {
      signal?.throwIfAborted();
      this.options.warn(`The submodule ${showPath(path)} cannot be read. ${(error as Error).message}`);
      return { problem: "unreadable" };
    }
  }

  async #submodule(path: string, submodule: Submodule, isNew: boolean): Promise<Folder> {
    const remote = await openSubmoduleRemote(this.remote, submodule, isNew);
    return new Folder(this.#pathOf(path), this.#stateOf(path), remote, this.options);
  }

  /**
   * Git leaves the folder of a submodule that a tree no longer has, and its files would then look like new ones.
   * Returns whether any was removed.
   */
  async #removeSubmodulesExcept(kept: ReadonlyMap<string, string>): Promise<boolean> {
    const modules = join(this.stateDir, "modules");
    const known = existsSync(modules) ? readdirSync(modules) : [];
    const gone = known
      .map((name) => Buffer.from(name, "base64url").toString("latin1"))
      .filter((path) => !kept.has(path));
    for (const path of gone) await this.#removeSubmodule(path);
    return gone.length > 0;
  }

  async #removeSubmodule(path: string): Promise<void> {
    await Promise.all([this.#isFolder(path) && removeFolder(this.#pathOf(path)), removeFolder(this.#stateOf(path))]);
  }

  /** False also if a symbolic link is on the way, which could lead anywhere. */
  #isFolder(path: string): boolean {
    const folder = this.#pathOf(path);
    return statOf(folder)?.isDirectory() === true && realpathSync(folder) === folder;
  }

  async #submodulesIn(tree: string): Promise<Map<string, Submodule>> {
    const file = (await readTreeFiles(this.repository, tree, [".gitmodules"], 0)).get(".gitmodules");
    return readSubmodules(this.repository.git, file?.bytes.toString() ?? "", this.remote);
  }

  async #listRefs(): Promise<Map<string, string>> {
    const listed = await this.repository.git.text([
      "for-each-ref",
      "--format=%(refname) %(objectname)",
      REMOTE_BRANCHES,
      "refs/tags",
    ]);
    return new Map(
      listed
        .split("\n")
        .filter(Boolean)
        .map((line) => line.split(" ") as [string, string]),
    );
  }

  async #usesLfs(commit: string): Promise<boolean> {
    const { hasLfs, user } = this.remote.mirror;
    if (!hasLfs || user.git.env.GIT_LFS_SKIP_SMUDGE === "1") return false;
    const args = ["grep", "--quiet", "-F", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"];
    return (await this.repository.git.run(args, { allow: [1] })).code === 0;
  }

  #pathOf(path: string): string {
    return join(this.path, Buffer.from(path, "latin1").toString());
  }

  #stateOf(path: string): string {
    return join(this.stateDir, "modules", Buffer.from(path, "latin1").toString("base64url"));
  }
}
