import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { workerDelayMs } from "./model/backoff.js";
import { CheckSlots } from "./model/check-slots.js";
import { type Place, Places } from "./model/places.js";
import type { Run, Work } from "./model/run.js";
import { openWorkerContext, type WorkerContext, type WorkerOptions } from "./runs/context.js";
import { folderOptions } from "./runs/folder-options.js";
import { takeWork } from "./runs/take-work.js";
import { closeMergedBranches } from "./tasks/merged-branches.js";
import { performRun } from "./tasks/perform-run.js";

/** Each waiting change keeps a folder, and grows stale. With this many runs for each place, only P0 work is taken. */
const MAX_RUNS_PER_PLACE = 5;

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
      return work ? (await performRun(context, work, placesOf(context, 1).placeFor(undefined), signal)).run : null;
    },
    async keepWorking(concurrency, stop) {
      context.terminal.note(`Waiting for work as ${context.name}. Changes land by ${context.land}. Ctrl-C stops.`);
      return workUntil({ ...context, checkSlots: new CheckSlots(concurrency), waitsForBase: true }, concurrency, stop);
    },
  };
}

function placesOf({ settings }: WorkerContext, concurrency: number): Places {
  return new Places(
    concurrency,
    settings.routes.map((route) => route.concurrency),
  );
}

/** Asks for one run at a time, whenever there is room, so that each request knows which routes are full. */
async function workUntil(context: WorkerContext, concurrency: number, stop: AbortSignal): Promise<number> {
  const places = placesOf(context, concurrency);
  // An error that ends the loop, such as a revoked token, ends all runs.
  const failure = new AbortController();
  const signal = AbortSignal.any([stop, failure.signal]);
  setMaxListeners(0, signal);
  const fail = (error: unknown): void => failure.abort(error);
  const active = new Set<Promise<unknown>>();
  let [runs, lastReason, awaitsMerge] = [0, "", true];
  let streak: Run[] = [];

  const perform = async (work: Work, place: Place): Promise<void> => {
    const { run, result } = await performRun(context, work, place, signal);
    awaitsMerge ||= run.outcome === "in_review";
    runs += 1;
    // The worker need not wait here, because the server gives a runner no work during its outage.
    if (result.runner_trouble) return;
    streak = run.outcome === "failed" || run.outcome === "rate_limited" ? [...streak, run] : [];
    const delayMs = workerDelayMs(streak, context.settings.back_off);
    if (delayMs === 0 || signal.aborted) return;
    const cause = run.outcome === "failed" ? `${streak.length} runs in a row have failed` : "A rate limit was hit";
    context.terminal.warn(`${cause}. This worker takes no work for ${delayMs / 1000} s.`);
    await sleep(delayMs, undefined, { signal }).catch(() => {});
  };

  const startNext = async (): Promise<void> => {
    if (awaitsMerge) {
      awaitsMerge = false;
      if (await closeMergedBranches(context)) awaitsMerge = true;
    }
    const room = { fullRoutes: places.fullRoutes(), onlyUrgent: active.size >= MAX_RUNS_PER_PLACE * concurrency };
    const { work, heldBack } = await takeWork(context, true, signal, room);
    if (heldBack && heldBack !== lastReason) context.terminal.note(heldBack);
    lastReason = heldBack;
    if (!work) return;
    const place = places.placeFor(work.route ?? undefined);
    const performing = perform(work, place)
      .catch(fail)
      .finally(() => {
        place.release();
        active.delete(performing);
      });
    active.add(performing);
  };

  while (!signal.aborted) {
    await places.waitForRoom(signal);
    if (!signal.aborted) await startNext().catch(fail);
  }
  await Promise.all(active);
  failure.signal.throwIfAborted();
  return runs;
}
