import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { findCommit, type Repository } from "../../../libs/checkout/git/repository.js";
import { readJson } from "../../../libs/checkout/runners/json.js";
import { hashedName, safeName, variantsOf, WORK_BRANCHES } from "../model/names.js";
import { openWorktree } from "./checkout.js";
import { tryLock } from "./locks.js";
import { retryGit } from "./retry-git.js";
import { stateSchema, Worktree } from "./worktree.js";

/** A worktree that this process has locked. */
export interface LockedWorktree {
  readonly worktree: Worktree;
  /** An empty folder, for the agent's MUSTER_HOME. */
  readonly home: string;
  /** Unlocks the worktree, and removes it unless it has unsaved work. Returns whether the worktree was kept. */
  release(hasLanded: boolean): Promise<boolean>;
}

/** Manages the workers' worktrees of one checkout. They share one folder, and get their names from `safeName`. */
export class Worktrees {
  readonly folder: string;

  constructor(
    private readonly checkout: Repository,
    home: string,
  ) {
    const folder = join(home, "worktrees", hashedName(basename(checkout.root), checkout.commonDir));
    mkdirSync(join(folder, ".notes"), { recursive: true, mode: 0o700 });
    this.folder = realpathSync(folder);
  }

  /** Locks an earlier attempt's worktree, or creates one on `base`. An agent can resume only under the same path. */
  async acquire(id: string, base: string, successes: number): Promise<LockedWorktree> {
    for (const names = variantsOf(safeName(id)); ; ) {
      const name = names.next().value;
      const unlock = tryLock(join(this.folder, ".holders"), name);
      if (!unlock) continue;
      try {
        const exists = existsSync(this.#stateFile(name)) && existsSync(join(this.folder, name));
        const worktree = exists ? await this.#reopen(name) : await this.#create(name, base, successes);
        if (worktree?.state.successes === successes) return await this.#handOut(name, worktree, unlock);
        unlock();
      } catch (error) {
        unlock();
        throw error;
      }
    }
  }

  /** Removes the worktrees that killed workers left, and returns the paths of those kept for their unsaved work. */
  async removeUnused(delivered?: string): Promise<string[]> {
    const kept: string[] = [];
    for (const name of readdirSync(this.folder).filter((entry) => !entry.startsWith("."))) {
      const unlock = tryLock(join(this.folder, ".holders"), name);
      if (!unlock) continue;
      try {
        const isIncomplete = !existsSync(this.#stateFile(name));
        if (isIncomplete || (await (await this.#reopen(name))?.isSaved(delivered).catch(() => false)))
          await this.#remove(name);
        else kept.push(join(this.folder, name));
      } finally {
        unlock();
      }
    }
    return kept;
  }

  async #handOut(name: string, worktree: Worktree, unlock: () => void): Promise<LockedWorktree> {
    const home = this.#homeOf(name);
    await removeFolder(home);
    mkdirSync(home, { recursive: true, mode: 0o700 });
    return {
      worktree,
      home,
      release: async (hasLanded) => {
        try {
          const isSaved = hasLanded || (await worktree.isSaved().catch(() => false));
          await (isSaved ? this.#remove(name) : removeFolder(home));
          return !isSaved;
        } finally {
          unlock();
        }
      },
    };
  }

  async #create(name: string, base: string, successes: number): Promise<Worktree> {
    const { git } = this.checkout;
    const [path, branch] = [join(this.folder, name), WORK_BRANCHES + name];
    await retryGit(async () => {
      await removeFolder(path);
      // The second --force overrides git's record of this worktree, which a killed worker may have left locked.
      await git.run(["worktree", "add", "--quiet", "--force", "--force", "--no-track", "-B", branch, path, base]);
    });
    const state = { successes, base, isSetUp: false, litter: [], commandOn: "", conflicts: [] };
    const worktree = new Worktree(await openWorktree(this.checkout, path), branch, this.#stateFile(name), state);
    worktree.saveState(state);
    return worktree;
  }

  /** Returns undefined if the worktree is damaged, and leaves it for a person to inspect. */
  async #reopen(name: string): Promise<Worktree | undefined> {
    const [path, stateFile] = [join(this.folder, name), this.#stateFile(name)];
    const state = readJson(readFileSync(stateFile, "utf8"), stateSchema);
    const repository = await openWorktree(this.checkout, path).catch(() => undefined);
    const isOwn = repository?.root === path && repository.commonDir === this.checkout.commonDir;
    if (!state || !isOwn || !(await findCommit(repository, state.base))) return undefined;
    return new Worktree(repository, WORK_BRANCHES + name, stateFile, state);
  }

  /** Removes the state file first, so that a half-removed worktree never looks like work that deleted files. */
  async #remove(name: string): Promise<void> {
    const { git } = this.checkout;
    const path = join(this.folder, name);
    rmSync(this.#stateFile(name), { force: true });
    await Promise.all([removeFolder(path), removeFolder(this.#homeOf(name))]);
    await retryGit(async () => {
      const listed = (await git.text(["worktree", "list", "--porcelain", "-z"])).split("\0");
      if (listed.includes(`worktree ${path}`)) await git.run(["worktree", "remove", "--force", "--force", path]);
    });
    await retryGit(() => git.run(["update-ref", "-d", `refs/heads/${WORK_BRANCHES}${name}`]));
  }

  #stateFile(name: string): string {
    return join(this.folder, ".notes", name);
  }

  #homeOf(name: string): string {
    return join(this.folder, ".homes", name);
  }
}

function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}
