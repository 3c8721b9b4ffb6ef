import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findCommit } from "../../../libs/checkout/git/repository.js";
import { readJson } from "../../../libs/checkout/runners/json.js";
import { removeFolder } from "../../../libs/common/files/remove-folder.js";
import { hashedName, safeName, variantsOf, WORK_BRANCHES } from "../model/names.js";
import { treeOf } from "./commits.js";
import { Folder, type RunOptions } from "./folder.js";
import { tryLock } from "./locks.js";
import { readRegularFile, statOf } from "./paths.js";
import { type ProgramAccess, prepareAccess } from "./program-access.js";
import type { Remote } from "./remote.js";
import type { Config, UserCheckout } from "./user-checkout.js";
import { Worktree } from "./worktree.js";
import { stateSchema, type WorktreeState } from "./worktree-state.js";

const MAX_RELEASE_MS = 60_000;
const POLL_MS = 100;

/** A worktree that this process has to itself. */
export interface LockedWorktree {
  readonly worktree: Worktree;
  /** No earlier attempt has used it. */
  readonly isNew: boolean;
  readonly access: ProgramAccess;
  /** Removes the worktree, unless it has unsaved work. Returns whether it was kept. */
  release(hasLanded: boolean): Promise<boolean>;
}

export type NewWorktree = Pick<WorktreeState, "base" | "branch" | "successes" | "untrusted">;

/** Returns the folder in Muster's home that the workers of one checkout share. */
export function workerFolder(home: string, { root, commonDir }: UserCheckout): string {
  const folder = join(home, "worktrees", hashedName(basename(root), commonDir));
  mkdirSync(join(folder, ".notes"), { recursive: true, mode: 0o700 });
  return realpathSync(folder);
}

/** The agents' folders of one checkout. They are named by `safeName` alone. */
export class Worktrees {
  constructor(
    readonly folder: string,
    private readonly remote: Remote,
  ) {}

  /** Returns the worktree that an earlier attempt has left, or else a new one. Agents can resume only under the same path. */
  async acquire(id: string, wanted: NewWorktree, options: RunOptions): Promise<LockedWorktree> {
    for (const names = variantsOf(safeName(id)); ; ) {
      const name = names.next().value;
      const unlock = tryLock(join(this.folder, ".holders"), name);
      if (!unlock) continue;
      try {
        const exists = existsSync(this.#stateFile(name)) && existsSync(join(this.folder, name));
        const worktree = exists ? await this.#reopen(name, options, wanted) : await this.#create(name, wanted, options);
        if (worktree?.state.successes === wanted.successes)
          return { ...(await this.#handOut(name, worktree, unlock)), isNew: !exists };
        unlock();
      } catch (error) {
        unlock();
        throw error;
      }
    }
  }

  /** Waits up to a minute for a stopped run to unlock the job's worktree. */
  async waitUntilFree(id: string, { signal, warn }: RunOptions): Promise<void> {
    for (let tries = 0; tries < MAX_RELEASE_MS / POLL_MS; tries++) {
      const unlock = tryLock(join(this.folder, ".holders"), safeName(id));
      if (unlock) return unlock();
      if (tries === 0) warn("Waiting for the stopped run to leave its folder");
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  /**
   * Removes what killed workers have left, and returns the paths of the worktrees that stay for their unsaved work.
   *
   * @param delivered A commit that has been published. A worktree that holds exactly that is removed too.
   */
  async removeUnused(options: RunOptions, delivered?: string): Promise<string[]> {
    const kept: string[] = [];
    const names = [this.folder, join(this.folder, ".notes")].flatMap((folder) => readdirSync(folder));
    for (const name of new Set(names.filter((entry) => !entry.startsWith(".")))) {
      const unlock = tryLock(join(this.folder, ".holders"), name);
      if (!unlock) continue;
      try {
        const isPartial = !existsSync(this.#stateFile(name)) || !existsSync(join(this.folder, name));
        if (isPartial || (await isSaved(await this.#reopen(name, options), delivered))) await this.#remove(name);
        else kept.push(join(this.folder, name));
      } finally {
        unlock();
      }
    }
    return kept;
  }

  async #handOut(name: string, worktree: Worktree, unlock: () => void): Promise<Omit<LockedWorktree, "isNew">> {
    return {
      worktree,
      access: await prepareAccess(worktree.folder),
      release: async (hasLanded) => {
        try {
          const isKept = !hasLanded && !(await isSaved(worktree));
          if (!isKept) await this.#retire(name);
          return isKept;
        } finally {
          unlock();
        }
      },
    };
  }

  async #create(name: string, wanted: NewWorktree, options: RunOptions): Promise<Worktree> {
    await this.#remove(name);
    this.#takeSpare(name);
    const state = stateSchema.parse({ ...wanted, isSetUp: false, litter: [], commandOn: "", conflicts: [] });
    const worktree = this.#open(name, state, options);
    await worktree.folder.reset({ ...wanted, tree: wanted.base, head: wanted.base });
    worktree.saveState({});
    return worktree;
  }

  /** Returns undefined for a damaged worktree, which is left for a person to look at. */
  async #reopen(name: string, options: RunOptions, wanted?: NewWorktree): Promise<Worktree | undefined> {
    const state = readJson(readFileSync(this.#stateFile(name), "utf8"), stateSchema);
    if (!state || !(await findCommit(this.remote.mirror.repository(), state.base))) return undefined;
    if (state.branch) return this.#open(name, state, options);
    if (!wanted || wanted.successes !== state.successes) return undefined;
    const worktree = this.#open(name, { ...state, branch: wanted.branch, untrusted: wanted.untrusted }, options);
    await worktree.adopt();
    await this.#forgetLinkedWorktree(name);
    return worktree;
  }

  #open(name: string, state: WorktreeState, options: RunOptions): Worktree {
    const all = {
      ...options,
      setupFilters: (): Config => worktree.state.setupFilters,
      hasSubmodules: !state.untrusted,
    };
    const folder = new Folder(join(this.folder, name), this.#stateDir(name), this.remote, all);
    const worktree: Worktree = new Worktree(folder, this.#stateFile(name), state);
    return worktree;
  }

  /** Keeps a finished worktree's files for the next job, since updating them costs much less than writing them all. */
  async #retire(name: string): Promise<void> {
    const [stateDir, spares] = [this.#stateDir(name), join(this.folder, ".spares")];
    rmSync(this.#stateFile(name));
    await Promise.all(["objects", "programs"].map((entry) => removeFolder(join(stateDir, entry))));
    mkdirSync(spares, { recursive: true });
    renameSync(join(this.folder, name), join(stateDir, "files"));
    renameSync(stateDir, join(spares, randomUUID()));
  }

  #takeSpare(name: string): void {
    const [stateDir, spares] = [this.#stateDir(name), join(this.folder, ".spares")];
    mkdirSync(dirname(stateDir), { recursive: true });
    for (const spare of existsSync(spares) ? readdirSync(spares) : []) {
      try {
        renameSync(join(spares, spare), stateDir);
      } catch {
        // Another worker has just taken it.
        continue;
      }
      if (statOf(join(stateDir, "files"))?.isDirectory()) renameSync(join(stateDir, "files"), join(this.folder, name));
      return;
    }
  }

  /** The state goes first, so that a half-removed worktree is never taken for one whose agent deleted files. */
  async #remove(name: string): Promise<void> {
    rmSync(this.#stateFile(name), { force: true });
    await Promise.all([removeFolder(join(this.folder, name)), removeFolder(this.#stateDir(name))]);
  }

  /** Removes the record and the branch that version 0.1.0 kept for a worktree in the user's repository. */
  async #forgetLinkedWorktree(name: string): Promise<void> {
    const { git, commonDir } = this.remote.mirror.user;
    const records = join(commonDir, "worktrees");
    for (const record of existsSync(records) ? readdirSync(records).map((entry) => join(records, entry)) : [])
      if (readRegularFile(join(record, "gitdir")).trim() === join(this.folder, name, ".git"))
        await removeFolder(record);
    await git.run(["update-ref", "-d", `refs/heads/${WORK_BRANCHES}${name}`]);
  }

  #stateFile(name: string): string {
    return join(this.folder, ".notes", name);
  }

  #stateDir(name: string): string {
    return join(this.folder, ".state", name);
  }
}

/** Whether removing a worktree would lose nothing. */
async function isSaved(worktree: Worktree | undefined, delivered?: string): Promise<boolean> {
  const work = await worktree?.collect().catch(() => undefined);
  if (!worktree || !work || work.problems.length > 0) return false;
  if (delivered && work.tree === (await treeOf(worktree.repository, delivered))) return true;
  return (await worktree.isEmpty(work.tree)) && !(await worktree.findIgnoredWork(work.tree, []));
}
