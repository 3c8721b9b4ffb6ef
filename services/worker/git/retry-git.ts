import { withRetries } from "../../../libs/common/retry.js";

/** Retries a git step a few times. Workers share a repository, so git can fail on another worker's lock or worktree. */
export function retryGit<Value>(step: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
  return withRetries(step, { delaysMs: [100, 400, 1_000, 2_500], signal });
}
