import { isSuccess, type Outcome } from "../../../libs/domain/runs/outcomes.js";
import type { Run, Work } from "./run.js";

/** Returns the runs since the last success that recorded a commit for the same task, and so may have pushed it. */
export function interruptedRuns(current: Run, earlier: readonly Run[]): Run[] {
  const lastSuccess = earlier.findIndex(({ outcome }) => isSuccess(outcome));
  return earlier
    .slice(0, lastSuccess === -1 ? undefined : lastSuccess)
    .filter((run) => run.commit !== "" && taskOf(run) === taskOf(current));
}

/** A notification that joins a dispatch makes it a new task, which an earlier run did not answer. */
export function taskOf({ thread_id, causes }: Run): string {
  return [thread_id, ...causes.map((cause) => cause.notification_id)].join();
}

export function countSuccesses(earlier: readonly Run[]): number {
  return earlier.filter(({ outcome }) => isSuccess(outcome)).length;
}

/** If a person has ever had to send the job back, returns the ids of its runs since the last time. */
export function runsSinceRetry(current: Run, earlier: readonly Run[]): string[] {
  const end = earlier.findIndex(
    ({ outcome, attempt, max_attempts }) =>
      isSuccess(outcome) || awaitedPerson(outcome) || (outcome === "failed" && attempt >= max_attempts),
  );
  return end === -1 ? [] : [current, ...earlier.slice(0, end)].map(({ id }) => id);
}

/** Whether the job's conversation goes on: it was only paused, by an outage or for a person. After a failure it starts anew. */
export function resumesConversation({ job, dispatch }: Work, [last]: readonly Run[]): boolean {
  const isReworked = last?.outcome !== "failed" && job.instructions !== null;
  return dispatch !== null || isReworked || last?.outcome === "rate_limited" || awaitedPerson(last?.outcome);
}

export function awaitedPerson(outcome: Outcome | undefined): boolean {
  return outcome === "needs_person" || outcome === "stopped";
}
