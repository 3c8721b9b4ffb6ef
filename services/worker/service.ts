import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { workerDelayMs } from "./model/backoff.js";
import type { Run } from "./model/run.js";
import { openWorkerContext, type WorkerContext, type WorkerOptions } from "./runs/context.js";
import { folderOptions } from "./runs/folder-options.js";
import { takeWork } from "./runs/take-work.js";
import { closeMergedBranches } from "./tasks/merged-branches.js";
import { performRun } from "./tasks/perform-run.js";

/** A worker runs beside the code, as a client of the gateway. A signal stops its agents and releases their work. */
export interface Worker {
  /** Performs one run, or returns null if none can start now. */
  workOnce(signal: AbortSignal): Promise<Run | null>;
  /** Performs runs until the signal fires, and returns how many there were. */
  keepWorking(concurrency: number, signal: AbortSignal): Promise<number>;
}

/** Checks the worker's set-up, and throws before any work is taken if the set-up cannot work. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const context = await openWorkerContext(options);
  const warn = (text: string): void => context.terminal.warn(text);
  const atStart = folderOptions(context, context.sandboxes?.forJob("", warn), { warn });
  const kept = await context.worktrees.removeUnused(atStart).finally(() => atStart.filterSandboxes?.close());
  for (const path of kept) context.terminal.note(`Unsaved work is kept in ${path}`);
  return {
    async workOnce(signal) {
      await closeMergedBranches(context);
      const { work, heldBack } = await takeWork(context, false, signal);
      if (heldBack) context.terminal.note(heldBack);
      return work ? (await performRun(context, work, signal)).run : null;
    },
    async keepWorking(concurrency, stop) {
      context.terminal.note(`Waiting for work as ${context.name}. Changes land by ${context.land}. Ctrl-C stops.`);
      // An error that ends one loop, such as a revoked token, ends all loops.
      const failure = new AbortController();
      const signal = AbortSignal.any([stop, failure.signal]);
      setMaxListeners(0, signal);
      const loop = (): Promise<number> =>
        workUntil(context, signal).catch((error: unknown) => {
          failure.abort(error);
          return 0;
        });
      const counts = await Promise.all(Array.from({ length: concurrency }, loop));
      failure.signal.throwIfAborted();
      return counts.reduce((sum, count) => sum + count);
    },
  };
}

async function workUntil(context: WorkerContext, signal: AbortSignal): Promise<number> {
  let [runs, lastReason, awaitsMerge] = [0, "", true];
  let streak: Run[] = [];
  while (!signal.aborted) {
    if (awaitsMerge) awaitsMerge = await closeMergedBranches(context);
    const { work, heldBack } = await takeWork(context, true, signal);
    if (heldBack && heldBack !== lastReason) context.terminal.note(heldBack);
    lastReason = heldBack;
    if (!work) continue;
    const { run, result } = await performRun(context, work, signal);
    awaitsMerge ||= run.outcome === "in_review";
    runs += 1;
    // The worker need not wait here, because the server gives it no work during a runner's outage.
    if (result.runner_trouble) continue;
    streak = run.outcome === "failed" || run.outcome === "rate_limited" ? [...streak, run] : [];
    const delayMs = workerDelayMs(streak, context.settings.back_off);
    if (delayMs === 0 || signal.aborted) continue;
    const cause = run.outcome === "failed" ? `${streak.length} runs in a row have failed` : "A rate limit was hit";
    context.terminal.warn(`${cause}. This worker takes no work for ${delayMs / 1000} s.`);
    await sleep(delayMs, undefined, { signal }).catch(() => {});
  }
  return runs;
}
