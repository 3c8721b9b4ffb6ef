import { isAncestor, mergeBase } from "../../../../libs/checkout/git/history.js";
import type { FailedCheck } from "../../../../libs/contracts/index.js";
import { rebaseTree, treeOf } from "../../git/commits.js";
import { countCheckFixes, hasCause, isAutomatic } from "../../model/repairs.js";
import type { Run } from "../../model/run.js";
import { needsPerson, type RunResult } from "../../model/run-result.js";
import type { ActiveRun } from "../../runs/active-run.js";
import type { ForgeThread } from "../../runs/forge-thread.js";

/** A pull request's branch that has to be merged with its base branch. */
export interface BaseMerge {
  readonly baseBranch: string;
  /** The tip of the pull request's branch. */
  readonly tip: string;
  /** The commit at which the two branches parted. */
  readonly fork: string;
}

/** What is wrong with one of Muster's own pull requests. */
export interface Repairs {
  readonly failedChecks: readonly FailedCheck[];
  readonly merge: BaseMerge | undefined;
}

/** Looks again at what triage has reported, since the branch may have moved or the check may have passed meanwhile. */
export async function findRepairs(run: ActiveRun, source: ForgeThread | undefined, tip: string): Promise<Repairs> {
  const { thread, pull_request: pull } = source ?? {};
  const current = run.work.run;
  if (!thread?.own || !pull) return { failedChecks: [], merge: undefined };
  return {
    failedChecks: hasCause(current, "check_failed") ? await readFailedChecks(run, thread.id, tip) : [],
    merge: hasCause(current, "conflict") ? await findConflict(run, pull.base_branch, tip) : undefined,
  };
}

/** Returns the run's result if the agent gets no turn: nothing is wrong any more, or it has had all of its tries. */
export function resultWithoutTurn(
  { work }: ActiveRun,
  earlier: readonly Run[],
  repairs: Repairs,
): RunResult | undefined {
  const { failedChecks, merge } = repairs;
  const isRepair = hasCause(work.run, "check_failed") || hasCause(work.run, "conflict");
  if (!isRepair || !isAutomatic(work.run)) return undefined;
  if (failedChecks.length === 0) {
    // A person's instruction is work too.
    if (merge || work.job.instructions) return undefined;
    return { outcome: "answered", summary: "The pull request has no failed check and no conflict any more." };
  }
  const fixes = countCheckFixes(work.run, earlier);
  if (fixes < work.run.max_attempts) return undefined;
  const names = failedChecks.map(({ name }) => JSON.stringify(name)).join(", ");
  const problem = `The pull request's checks still fail after ${fixes} ${fixes === 1 ? "fix" : "fixes"}, so a person has to look: ${names}.`;
  return needsPerson(problem);
}

/** Returns the commit to make the merge on. If the branch has moved, the next attempt brings its new commits in. */
export async function baseOfMerge({ context, signal }: ActiveRun, merge: BaseMerge, tipNow: string): Promise<string> {
  const base = await context.upstream.remote.fetchBranch(merge.baseBranch, signal);
  if (base && tipNow === merge.tip) return base;
  throw new Error("The pull request's branch has moved, or its base is gone, while the two were being merged.");
}

async function readFailedChecks(
  { client, context }: ActiveRun,
  thread_id: string,
  tip: string,
): Promise<FailedCheck[]> {
  const { commit, checks } = await client.call("ForgeService/ReadFailedChecks", { ...context.repository, thread_id });
  const { mask } = context;
  return commit === tip
    ? checks.map(({ name, url, log }) => ({ name: mask(name), url: mask(url), log: mask(log) }))
    : [];
}

async function findConflict(
  { context, signal }: ActiveRun,
  baseBranch: string,
  tip: string,
): Promise<BaseMerge | undefined> {
  const { checkout, upstream } = context;
  const base = await upstream.remote.fetchBranch(baseBranch, signal);
  if (!base || (await isAncestor(checkout, base, tip))) return undefined;
  const fork = await mergeBase(checkout, base, tip);
  const { conflicts } = await rebaseTree(checkout, { base: fork, tree: await treeOf(checkout, tip) }, base);
  return conflicts.length > 0 ? { baseBranch, tip, fork } : undefined;
}
