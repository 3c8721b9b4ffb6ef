import type { Place } from "../model/places.js";
import type { Run, Work } from "../model/run.js";
import { type RunResult, resultOfError } from "../model/run-result.js";
import { ActiveRun } from "../runs/active-run.js";
import { type WorkerContext, withRunner } from "../runs/context.js";
import { implement } from "./implement/implement.js";
import { reviewPullRequest } from "./review-pull-request.js";
import { openPlan } from "./study/plan.js";
import { openReport } from "./study/report.js";
import { performStudy } from "./study/study.js";

/** Performs one run and reports its result. An error ends the run, but never the worker. The caller releases `place`. */
export async function performRun(
  worker: WorkerContext,
  work: Work,
  place: Place,
  stop: AbortSignal,
): Promise<{ run: Run; result: RunResult }> {
  const context = withRunner(worker, work.run.runner);
  const run = new ActiveRun(context, work, place, stop);
  const { role, attempt, max_attempts, title } = work.run;
  const runner = context.runners.size > 1 ? `, runner ${work.run.runner}` : "";
  run.print(`${title} (${work.run.deliver ?? role}, attempt ${attempt} of ${max_attempts}${runner})`);
  if (context.sandboxes) run.sandboxes?.note(context.sandboxes.describe());
  const result = await place
    .take(run.signal)
    .then(() => performTask(run))
    .catch((error): RunResult => {
      if (!run.signal.aborted) return resultOfError(error, context.settings.runner, context.mask);
      return { outcome: "released", summary: stop.aborted ? "The worker was stopped." : run.signal.reason.message };
    });
  // The log keeps only its end, and a denial may be the cause of a failure much later.
  for (const note of run.sandboxes?.notes ?? []) if (!run.log.read().includes(note)) run.log.addNote(note);
  run.log.addNote(result.summary);
  run.transcript.endStreams();
  let finished = work.run;
  try {
    finished = await run.finish(result);
    run.print(
      `${finished.outcome.replace("_", " ")}: ${(finished.outcome === "stopped" ? finished : result).summary.split("\n", 1)[0]}`,
    );
    return { run: finished, result };
  } catch (error) {
    const problem = `the outcome (${result.outcome}) could not be recorded, so the lease will expire`;
    context.terminal.warn(`${work.job.id}: ${problem}. ${(error as Error).message}`);
    return { run: work.run, result };
  } finally {
    await run.close(finished);
    await run.folderOptions.filterSandboxes?.close();
    if (["landed", "reported"].includes(result.outcome)) await run.sandboxes?.removeHomes();
    await context.sandboxes?.removeUnusedHomes();
  }
}

function performTask(run: ActiveRun): Promise<RunResult> {
  const { role, deliver } = run.work.run;
  if (role === "reviewer") return reviewPullRequest(run);
  return deliver ? performStudy(run, deliver === "plan" ? openPlan : openReport) : implement(run);
}
