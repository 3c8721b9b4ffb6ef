import { findCheckoutRoot } from "../../client/checkout.js";
import { resolveConnection } from "../../client/connection.js";
import { fullName, type RepositoryName } from "../../client/repository.js";
import { musterHome } from "../../common/home.js";
import { Refusal } from "../../contracts/refusal.js";
import type { Invocation } from "../framework/invocation.js";
import { textOrStdin } from "../io/read-input.js";
import { SavedLease } from "./saved-lease.js";

export type LeaseOptions = Readonly<{ lease?: string; force?: boolean }>;
export type EndingOptions = LeaseOptions & Readonly<{ reason?: string; appendNotes?: string }>;

/** The common fields of a request that writes to an issue which may be claimed. */
type LeasedIssue = RepositoryName & LeaseOptions & { readonly id: string };

/** Returns the saved lease on an issue, for this actor in this checkout or folder. */
export async function leaseOn({ env, cwd, repository }: Invocation, issue: string): Promise<SavedLease> {
  const { url, token, actor = "", local } = resolveConnection(env);
  return new SavedLease(musterHome(env), {
    // The local stack may restart on another port, so it is not identified by its URL.
    server: local ? "local" : url,
    token,
    repository: fullName(await repository()),
    actor,
    folder: findCheckoutRoot(cwd) ?? cwd,
    issue,
  });
}

/**
 * Writes to the issue that the first argument names, with the lease from `--lease` or else the saved lease. The saved
 * lease is removed if it has been lost, or if `endsClaim` says that the write ended the claim.
 */
export async function withLease<Answer>(
  invocation: Invocation<LeaseOptions>,
  write: (issue: LeasedIssue) => Promise<Answer>,
  endsClaim: (answer: Answer) => boolean = () => false,
): Promise<Answer> {
  const { args, options, repository } = invocation;
  const id = args[0] ?? "";
  const where = await repository();
  const saved = await leaseOn(invocation, id);
  const savedId = saved.read();
  const lease = options.lease ?? (options.force ? undefined : savedId);
  try {
    const answer = await write({ ...where, id, lease, ...(options.force && { force: true }) });
    if (savedId && endsClaim(answer)) saved.remove(savedId);
    return answer;
  } catch (error) {
    if (lease && error instanceof Refusal && error.reason === "lease_lost") saved.remove(lease);
    throw error;
  }
}

/** Like `withLease`, for a write that always ends the claim. It sends `--reason` and `--append-notes` along. */
export async function endingClaim<Answer>(
  invocation: Invocation<EndingOptions>,
  write: (request: LeasedIssue & { reason?: string; append_notes?: string }) => Promise<Answer>,
): Promise<Answer> {
  const { reason, appendNotes } = invocation.options;
  const texts = { reason: await textOrStdin(reason), append_notes: await textOrStdin(appendNotes) };
  const writeWithTexts = (issue: LeasedIssue): Promise<Answer> => write({ ...issue, ...texts });
  return withLease(invocation, writeWithTexts, () => true);
}
