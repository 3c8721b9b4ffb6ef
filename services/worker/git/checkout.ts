import { Git, withoutGitLocation } from "../../../libs/checkout/git/git.js";
import { openRepository, type Repository } from "../../../libs/checkout/git/repository.js";

/** These settings keep git from running hooks, which an agent could write, and from starting background processes. */
const GIT_SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];

/** Opens the user's checkout without binding git to its index, which `git worktree add` would overwrite. */
export async function openCheckout(root: string, given: NodeJS.ProcessEnv): Promise<Repository> {
  const env = { ...withoutGitLocation(given), GIT_TERMINAL_PROMPT: "0" };
  return { ...(await openRepository(root, env)), git: new Git(root, env, GIT_SETTINGS) };
}

/** Opens a worktree with git bound to its real git folder, even if an agent later edits the `.git` file. */
export function openWorktree({ git }: Repository, path: string): Promise<Repository> {
  return openRepository(path, git.env, GIT_SETTINGS);
}
