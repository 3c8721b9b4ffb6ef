import type { RunFinished } from "../../../../libs/contracts/index.js";
import { isSuccess } from "../../../../libs/domain/runs/outcomes.js";
import { type Phase, STEP_PHASES } from "../../../../libs/domain/runs/statistics.js";
import { addCounts, type Counts } from "./counts.js";
import type { RunFacts } from "./run-facts.js";

/** A job's change, from its first run until it lands. It is always in exactly one phase. */
export interface ChangeFacts {
  readonly issue_id: string;
  /** Of the last run that worked on it. */
  readonly runner: string;
  readonly model: string;
  readonly hasFailed: boolean;
  /** It is on a branch or in a pull request. */
  readonly isDelivered: boolean;
  readonly phase: Phase;
  readonly phase_at: number;
  readonly times: Counts;
}

export function newChange(readyAt: number): ChangeFacts {
  const names = { issue_id: "", runner: "", model: "" };
  return { ...names, hasFailed: false, isDelivered: false, phase: "waiting", phase_at: readyAt, times: {} };
}

export function enterPhase(change: ChangeFacts, phase: Phase, time: number): ChangeFacts {
  const spent = { [`time/${change.phase}`]: Math.max(0, time - change.phase_at) };
  return { ...change, phase, phase_at: time, times: addCounts(change.times, spent) };
}

export function phaseOfStep(step: string): Phase {
  return STEP_PHASES.find((phase) => phase === step) ?? "other";
}

/** Returns undefined if the run has finished the job without a change, such as with an answer or a plan. */
export function afterRun(
  change: ChangeFacts,
  run: RunFacts,
  { outcome }: RunFinished,
  time: number,
): ChangeFacts | undefined {
  const hasChange = outcome === "landed" || outcome === "in_review";
  if (isSuccess(outcome) && !hasChange) return change.isDelivered ? enterPhase(change, "merge", time) : undefined;
  // A run that only lands approved work has no model, and leaves the credit with the run that did the work.
  const hasWorked = run.model !== "" || change.model === "";
  return {
    ...enterPhase(change, hasChange ? "merge" : "between", time),
    ...(hasWorked && { runner: run.runner, model: run.model }),
    issue_id: run.issue_id,
    hasFailed: change.hasFailed || outcome === "failed" || run.end?.cause === "review",
    isDelivered: change.isDelivered || hasChange,
  };
}

export function countsOfLanding(change: ChangeFacts, time: number): Counts {
  return { ...enterPhase(change, change.phase, time).times, landed: 1, first: Number(!change.hasFailed) };
}
