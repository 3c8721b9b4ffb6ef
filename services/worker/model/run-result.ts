import { isProviderError, RunnerFailure } from "../../../libs/checkout/runners/errors.js";
import type { JsonInput } from "../../../libs/client/json-methods.js";
import type { Plan, PullRequestLink, RunnerTrouble } from "../../../libs/contracts/index.js";
import { askedWaitMs, isTransient, Refusal } from "../../../libs/contracts/refusal.js";
import type { WORKER_OUTCOMES, WORKER_STUCK_ON } from "../../../libs/domain/runs/outcomes.js";
import { LandingRefused } from "./landing-error.js";

const MAX_WAIT_MS = 24 * 3600_000;

/** The result of a run, as `FinishRun` takes it. */
export interface RunResult {
  readonly outcome: (typeof WORKER_OUTCOMES)[number];
  readonly summary: string;
  readonly commit?: string;
  readonly branch?: string;
  readonly pull_request?: PullRequestLink;
  readonly runner_trouble?: RunnerTrouble;
  readonly plan?: JsonInput<Plan>;
  readonly report_text?: string;
  /** How long the job waits after `rate_limited`, if the limit has said. */
  readonly retry_after?: string;
  /** What the job waits for, if this result leaves it stuck. */
  readonly stuck_on?: (typeof WORKER_STUCK_ON)[number];
}

export function failed(summary: string): RunResult {
  return { outcome: "failed", summary };
}

export function needsPerson(summary: string): RunResult {
  return { outcome: "needs_person", summary };
}

/** Converts an error to a run's result. A rate limit or an outage does not count as a failed attempt. */
export function resultOfError(error: unknown, implementer: string, mask: (text: string) => string): RunResult {
  const summary = error instanceof Error ? error.message : String(error);
  if (error instanceof RunnerFailure && isProviderError(error.kind)) {
    const { runner, kind, detail, retryAfterMs = 0 } = error;
    const retry_after = `${Math.ceil(Math.min(retryAfterMs, MAX_WAIT_MS))}ms`;
    const runner_trouble = { runner: runner || implementer, kind, reason: mask(detail), retry_after };
    return { outcome: "rate_limited", summary, runner_trouble };
  }
  if (askedWaitMs(error) > 0) return { outcome: "rate_limited", summary, retry_after: `${askedWaitMs(error)}ms` };
  if (isTransient(error)) return { outcome: "rate_limited", summary };
  if (error instanceof LandingRefused)
    return needsPerson(`${summary}\n\nThe finished work is kept. Once the cause is fixed, \`muster retry\` lands it.`);
  return error instanceof Refusal && error.reason === "forge_refused" ? needsPerson(summary) : failed(summary);
}
