import { type RunResult, resultOfError } from "../model/run-result.js";
import { ActiveRun } from "../runs/active-run.js";
import type { WorkerContext } from "../runs/context.js";
import type { Run, Work } from "../runs/take-work.js";
import { implement } from "./implement/implement.js";
import { reviewPullRequest } from "./review-pull-request.js";

/** Takes one piece of work to its end. Whatever goes wrong ends the run, and not the worker. */
export async function performRun(
  context: WorkerContext,
  work: Work,
  stop: AbortSignal,
): Promise<{ run: Run; result: RunResult }> {
  const run = new ActiveRun(context, work, stop);
  const { role, attempt, max_attempts, title } = work.run;
  run.print(`${title} (${role}, attempt ${attempt} of ${max_attempts})`);
  const result = await (role === "reviewer" ? reviewPullRequest : implement)(context, run).catch(
    (error: unknown): RunResult => {
      if (stop.aborted) return { outcome: "released", summary: "The worker was stopped." };
      return run.signal.aborted
        ? { outcome: "released", summary: (run.signal.reason as Error).message }
        : resultOfError(error, context);
    },
  );
  run.log.addNote(result.summary);
  try {
    const finished = await run.finish(result);
    run.print(`${finished.outcome.replace("_", " ")}: ${result.summary.split("\n", 1)[0]}`);
    return { run: finished, result };
  } catch (error) {
    const { message } = error as Error;
    context.terminal.warn(
      `${work.job.id}: its end (${result.outcome}) is not on record, and its lease will run out. ${message}`,
    );
    return { run: work.run, result };
  }
}
