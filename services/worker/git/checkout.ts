import { Git, withoutGitLocation } from "../../../libs/checkout/git/git.js";
import { openRepository, type Repository } from "../../../libs/checkout/git/repository.js";

/** An agent can write hooks, and the worker's git must not run them. Nor may it leave a process behind. */
const GIT_SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];

/** Its git is not linked to the checkout's index, which `git worktree add` would otherwise overwrite. */
export async function openCheckout(root: string, given: NodeJS.ProcessEnv): Promise<Repository> {
  const env = { ...withoutGitLocation(given), GIT_TERMINAL_PROMPT: "0" };
  return { ...(await openRepository(root, env)), git: new Git(root, env, GIT_SETTINGS) };
}

/** Its git is linked to this worktree, whatever an agent does to the `.git` file in it. */
export function openWorktree({ git }: Repository, path: string): Promise<Repository> {
  return openRepository(path, git.env, GIT_SETTINGS);
}
