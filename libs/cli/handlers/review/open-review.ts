import { currentBranch, openRepository } from "../../../checkout/git/repository.js";
import type { Review } from "../../../checkout/review/outcome.js";
import { selectGates } from "../../../checkout/review/policy.js";
import { type ReviewTarget, type Selection, selectTarget } from "../../../checkout/review/target.js";
import { parseRepository, type RepositoryName } from "../../../client/repository.js";
import type { Invocation } from "../../framework/invocation.js";
import { UsageError } from "../../framework/usage-error.js";

export async function openTarget({ cwd, env }: Invocation, selection: Selection): Promise<ReviewTarget> {
  if (selection.amend && selection.range !== undefined) throw new UsageError("Pass --amend or --range, and not both.");
  return selectTarget(await openRepository(cwd, env), selection);
}

/** `gates` selects gates by name. An empty list selects all. */
export async function openReview(
  invocation: Invocation,
  target: ReviewTarget,
  gates: readonly string[] = [],
): Promise<Review> {
  return {
    client: invocation.client,
    target,
    gates: selectGates(target.policy, gates),
    repository: await repositoryFor(invocation, target),
    change: { branch: await currentBranch(target.repository) },
  };
}

/** The repository that `--repo` or `MUSTER_REPO` names. */
export function namedRepository({ repoFlag, env }: Invocation): string | undefined {
  return repoFlag ?? (env.MUSTER_REPO?.trim() || undefined);
}

/** The base's muster.yaml takes precedence, because the change may have edited or deleted that file. */
async function repositoryFor(invocation: Invocation, { policy }: ReviewTarget): Promise<RepositoryName> {
  const named = namedRepository(invocation) ?? policy.repository;
  return named === undefined ? invocation.repository() : parseRepository(named);
}
