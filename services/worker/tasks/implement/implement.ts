import { countSuccesses, interruptedRuns } from "../../model/history.js";
import { safeName } from "../../model/names.js";
import { needsPerson, type RunResult } from "../../model/run-result.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { type ForgeThread, postReply, readThread } from "../../runs/forge-thread.js";
import { Attempt } from "./attempt.js";
import { Destination, type Target } from "./destination.js";
import { publish } from "./publish.js";
import { baseOfMerge, findRepairs, resultWithoutTurn } from "./repairs.js";
import { TaskWatch } from "./task-watch.js";

/** Has the agent work on an issue or a thread, unless an earlier run has already delivered that work. */
export async function implement(run: ActiveRun): Promise<RunResult> {
  const thread = await readThread(run);
  if (thread?.thread?.closed) return { outcome: "answered", summary: "The thread was closed before the work began." };
  const blocker = findBlocker(run, thread);
  const result = blocker ? needsPerson(blocker) : await deliver(run, thread);
  // The question is also posted in the thread, because the person who asked may have no inbox in Muster.
  if (thread && result.outcome === "needs_person") await postReply(run, run.work.run.id, result.summary);
  return result;
}

async function deliver(run: ActiveRun, thread: ForgeThread | undefined): Promise<RunResult> {
  const { context, work } = run;
  const { job, run: current } = work;
  const earlier = await run.listEarlierRuns();
  const destination = new Destination(run, thread, interruptedRuns(current, earlier));
  const finishIfDelivered = async (target: Target): Promise<RunResult | undefined> => {
    const delivery = await destination.findDelivered(target);
    if (!delivery) return undefined;
    run.print(`An earlier run has delivered ${delivery.commit}`);
    const delivered = earlier.find(({ commit }) => commit === delivery.commit);
    const verdict = delivered?.verdict || "Passed";
    run.addToReport({ verdict, acceptance: delivered?.acceptance ?? undefined });
    await context.worktrees.removeUnused(run.folderOptions, delivery.commit);
    const texts = { text: "", verdict, review: `**Review:** ${verdict}` };
    return publish(run, thread, { ...delivery, land: destination.land, ...texts });
  };

  const target = await destination.findTarget();
  const finished = await finishIfDelivered(target);
  if (finished) return finished;
  const repairs = await findRepairs(run, thread, target.base);
  const settled = thread && resultWithoutTurn(run, earlier, repairs);
  if (settled) return settled;
  const { merge } = repairs;
  destination.merge = merge;

  const untrusted = Boolean(thread?.pull_request && !thread.author_trusted);
  // The gates come from the base, because an untrusted muster.yaml could name any program as a reviewer.
  const policyFrom = untrusted ? await context.upstream.fetchBase(run.signal) : undefined;
  const options = {
    thread,
    destination,
    untrusted,
    repairs,
    finishIfDelivered,
    policyFrom,
    name: safeName(job.id),
    earlier,
  };
  await context.upstream.refreshBranches(run.signal);
  const branch = merge?.baseBranch ?? destination.ownBranch ?? context.upstream.baseBranch;
  const wanted = { base: target.base, branch, successes: countSuccesses(earlier), untrusted };
  // A stop ends a run at once, while its worker is still ending the agent. Another worktree would lack the work.
  if (earlier[0]?.outcome === "stopped") await context.worktrees.waitUntilFree(job.id, run.folderOptions);
  const locked = await context.worktrees.acquire(job.id, wanted, run.folderOptions);
  // A kept worktree's pull request may have had commits from a stranger since.
  locked.worktree.saveState({ untrusted });
  let result: RunResult | undefined;
  try {
    if (merge) await locked.worktree.includeBranch(merge.tip, merge.fork);
    else locked.worktree.saveState({ merges: undefined });
    const attempt = new Attempt(run, merge ? { ...locked, isNew: false } : locked, await TaskWatch.start(run), options);
    result = await attempt.execute(merge ? await baseOfMerge(run, merge, merge.tip) : target.base);
    return result;
  } finally {
    const isKept = await locked.release(result?.commit !== undefined).catch(() => true);
    if (isKept) run.print(`The work is kept in ${locked.worktree.path}`);
    await context.upstream.remote.mirror.compact().catch((error: Error) => context.terminal.warn(error.message));
  }
}

function findBlocker(
  { context: { upstream, runner } }: ActiveRun,
  thread: ForgeThread | undefined,
): string | undefined {
  const pull = thread?.pull_request;
  if (pull?.from_fork) return "This pull request's branch is in a fork, where Muster cannot push. It can review it.";
  if (pull?.head_branch === upstream.baseBranch)
    return "This pull request comes from the base branch itself, which Muster does not push to for a pull request.";
  if (pull && !thread.author_trusted && runner.kind === "acp")
    return "This pull request's author is not trusted, and an acp runner cannot be kept from running its code. A claude, codex or gemini runner can work on it.";
  return undefined;
}
