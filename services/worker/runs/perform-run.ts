import type { WorkerContext } from "../context.js";
import { implement } from "../implementing/implement.js";
import { reviewPullRequest } from "../reviewing/review-pull-request.js";
import { ActiveRun } from "./active-run.js";
import { type Ending, endingAfter } from "./ending.js";
import type { Run, Work } from "./take-work.js";

/** Takes one piece of work to its end. Whatever goes wrong ends the run, and not the worker. */
export async function performRun(
  context: WorkerContext,
  work: Work,
  stop: AbortSignal,
): Promise<{ run: Run; ending: Ending }> {
  const run = new ActiveRun(context, work, stop);
  const { role, attempt, max_attempts, title } = work.run;
  run.say(`${title} (${role}, attempt ${attempt} of ${max_attempts})`);
  const ending = await (role === "reviewer" ? reviewPullRequest : implement)(context, run).catch(
    (error: unknown): Ending => {
      if (stop.aborted) return { outcome: "released", summary: "The worker was stopped." };
      return run.signal.aborted
        ? { outcome: "released", summary: (run.signal.reason as Error).message }
        : endingAfter(error, context);
    },
  );
  run.log.say(ending.summary);
  try {
    const finished = await run.finish(ending);
    run.say(`${finished.outcome.replace("_", " ")}: ${ending.summary.split("\n", 1)[0]}`);
    return { run: finished, ending };
  } catch (error) {
    const { message } = error as Error;
    context.terminal.warn(
      `${work.job.id}: its end (${ending.outcome}) is not on record, and its lease will run out. ${message}`,
    );
    return { run: work.run, ending };
  }
}
