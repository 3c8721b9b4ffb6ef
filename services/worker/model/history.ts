import { isSuccess } from "../../../libs/domain/runs/outcomes.js";
import { safeName } from "./names.js";
import type { Run } from "./run.js";

/** Returns the runs since the last success that recorded a commit for the same task, and so may have pushed it. */
export function interruptedRuns(current: Run, earlier: readonly Run[]): Run[] {
  const lastSuccess = earlier.findIndex(({ outcome }) => isSuccess(outcome));
  // A notification that joined the dispatch later makes it a new task, which the earlier commit does not answer.
  const taskOf = ({ thread_id, causes }: Run): string =>
    [thread_id, ...causes.map((cause) => cause.notification_id)].join();
  return earlier
    .slice(0, lastSuccess === -1 ? undefined : lastSuccess)
    .filter((run) => run.commit !== "" && taskOf(run) === taskOf(current));
}

export function countSuccesses(earlier: readonly Run[]): number {
  return earlier.filter(({ outcome }) => isSuccess(outcome)).length;
}

/** Returns the change's name for the gates. Retries share review rounds, but a person's retry gets new rounds. */
export function changeName({ job_id }: Run, earlier: readonly Run[]): string {
  const ends = earlier.filter(
    ({ outcome, attempt, max_attempts }) =>
      isSuccess(outcome) || outcome === "needs_person" || (outcome === "failed" && attempt >= max_attempts),
  );
  return ends.length === 0 ? safeName(job_id) : `${safeName(job_id)}_${ends.length + 1}`;
}
