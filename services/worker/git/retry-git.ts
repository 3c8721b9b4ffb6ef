import { withRetries } from "../../../libs/common/retry.js";

/** Retries a git command a few times. A connection can drop, and workers share a mirror, so git can meet a lock. */
export function retryGit<Value>(
  step: () => Promise<Value>,
  signal?: AbortSignal,
  mayPass: (error: Error) => boolean = () => true,
): Promise<Value> {
  return withRetries(step, { delaysMs: [100, 400, 1_000, 2_500], signal, shouldRetry: ({ error }) => mayPass(error) });
}
