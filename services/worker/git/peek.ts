import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Comparison } from "../../../libs/checkout/git/changes.js";
import type { Git } from "../../../libs/checkout/git/git.js";
import { withScratchFolder } from "../../../libs/common/files/scratch-folder.js";
import { NO_AGENT_GIT } from "./agent-git.js";
import { stageFiles } from "./stage-files.js";
import type { Worktree } from "./worktree.js";

/**
 * Reads the files of a folder in which an agent is working. It uses an index and objects of its own, which are gone
 * once `use` returns. The agent's index is not read, so a forced add shows only after the turn.
 */
export function peek<Value>(
  { folder, base, state }: Worktree,
  use: (git: Git, compared: Comparison) => Promise<Value>,
): Promise<Value> {
  return withScratchFolder(async (scratch) => {
    const { mirror } = folder.remote;
    const [index, objects] = [join(scratch, "index"), join(scratch, "objects")];
    // Git needs the index's time to notice a file that was edited just after it was written.
    cpSync(folder.indexFile, index, { preserveTimestamps: true });
    mirror.createObjects(objects, folder.repository.objectsDir);
    const git = folder.gitWith({ index, objects });
    await stageFiles(git, NO_AGENT_GIT, new Set([...state.setupIgnored, ...state.litter.map(([path]) => path)]));
    return use(mirror.repository(objects).git, { base, tree: await git.text(["write-tree"]) });
  });
}
