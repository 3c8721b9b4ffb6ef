import { join } from "node:path";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { type Contents, Folder, type RunOptions } from "./folder.js";
import { tryLock } from "./locks.js";
import type { Remote } from "./remote.js";

/**
 * The folders in which `check` runs. Each holds exactly one commit, as a fresh clone would, and nothing that an agent
 * has left. They are used again, because updating a large checkout costs much less than writing one.
 */
export class CheckFolders {
  constructor(
    private readonly root: string,
    private readonly remote: Remote,
  ) {}

  /** @param repository Has the objects of the commit `contents.head`. */
  async use<Value>(
    { objectsDir }: Repository,
    contents: Contents,
    options: RunOptions,
    step: (folder: Folder) => Promise<Value>,
  ): Promise<Value> {
    const { slot, unlock } = this.#lockSlot();
    const all = { ...options, setupFilters: (): [] => [], hasSubmodules: true };
    try {
      const folder = new Folder(join(slot, "files"), slot, this.remote, all, objectsDir);
      await folder.reset(contents);
      return await step(folder);
    } finally {
      unlock();
    }
  }

  #lockSlot(): { slot: string; unlock(): void } {
    for (let number = 1; ; number++) {
      const unlock = tryLock(join(this.root, ".locks"), String(number));
      if (unlock) return { slot: join(this.root, String(number)), unlock };
    }
  }
}
