import { isSuccess } from "../../../libs/domain/runs/outcomes.js";
import { safeName } from "./names.js";
import type { Run } from "./run.js";

/** Of a job's earlier runs, newest first, those that were at this very task and may have pushed it without saying so. */
export function interruptedRuns(current: Run, earlier: readonly Run[]): Run[] {
  const lastSuccess = earlier.findIndex(({ outcome }) => isSuccess(outcome));
  // What has joined a dispatch since is not answered by the commit of before.
  const taskOf = ({ thread_id, causes }: Run): string =>
    [thread_id, ...causes.map((cause) => cause.notification_id)].join();
  return earlier
    .slice(0, lastSuccess === -1 ? undefined : lastSuccess)
    .filter((run) => run.commit !== "" && taskOf(run) === taskOf(current));
}

export function countSuccesses(earlier: readonly Run[]): number {
  return earlier.filter(({ outcome }) => isSuccess(outcome)).length;
}

/** The change's name at the gates. Attempts share their rounds, and work that a person has sent back gets new ones. */
export function changeName({ job_id }: Run, earlier: readonly Run[]): string {
  const ends = earlier.filter(
    ({ outcome, attempt, max_attempts }) =>
      isSuccess(outcome) || outcome === "needs_person" || (outcome === "failed" && attempt >= max_attempts),
  );
  return ends.length === 0 ? safeName(job_id) : `${safeName(job_id)}_${ends.length + 1}`;
}
