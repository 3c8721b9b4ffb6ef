import { clipEnd } from "../../../../libs/common/text/clip.js";
import { oneOf, within } from "../../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { FinishRunRequest, RunnerOutage, RunnerTrouble } from "../../../../libs/contracts/index.js";
import { describeOutage, isPermanent, PROVIDER_ERROR_KINDS } from "../../../../libs/domain/runs/provider-errors.js";
import type { RunRow } from "../rows/fleet.js";
import { timeOfMs } from "../time.js";

/** After this many transient errors in a row, a runner is stopped as if the error were permanent. */
const MAX_FAILURES = 5;
/** A stopped runner is still retried this often, so that work resumes without a person when a quota is reset. */
const STOPPED_RETRY_MS = 15 * 60_000;
const MAX_WAIT_MS = 24 * 3600_000;
/** If a retry is overdue by this long, the workers on that outage's host are assumed to be gone. */
const ABANDONED_MS = 3600_000;
const MAX_NAME_LENGTH = 255;
const MAX_REASON_LENGTH = 1_000;

export type RunnerReport = Pick<FinishRunRequest, "host" | "runner_trouble" | "working_runners">;

export interface OutageDecision {
  readonly events: EventBody[];
  /** How long the run's job waits before its next attempt. Undefined if no runner failed. */
  readonly jobWaitMs?: number;
}

/**
 * Decides what a finished run's report means for its runners. An outage is a period in which a runner's provider fails
 * on one host. A runner that answered ends its outage, and a runner that failed starts or extends one.
 */
export function decideOutages(
  outages: readonly RunnerOutage[],
  row: Pick<RunRow, "run" | "back_off_ms">,
  { host, runner_trouble: trouble, working_runners }: RunnerReport,
  now: number,
): OutageDecision {
  within("host", host, MAX_NAME_LENGTH);
  // A run that started before the last failure says nothing new, since it may have called the provider before then.
  const isLater = ({ failed_at }: RunnerOutage): boolean => Date.parse(row.run.started_at) >= Date.parse(failed_at);
  // A runner that answered the implementer and then failed for the reviewer does not count as working.
  const working = working_runners.filter((runner) => runner !== trouble?.runner);
  const over = outages.filter((one) => one.host === host && working.includes(one.runner) && isLater(one));
  const resumed = over.map(resumeEvent);
  if (!trouble) return { events: resumed };

  const others = outages.filter((one) => one.runner === trouble.runner);
  const before = others.find((one) => one.host === host);
  const failures = (before?.failures ?? 0) + Number(!before || isLater(before));
  const outage = outageOf(trouble, before, { host, holds_back: row.run.runner, failures }, row.back_off_ms, now);
  const isKnown = others.some(
    (one) => one.stopped && (one === before || Date.parse(one.retry_at) + ABANDONED_MS > now),
  );
  const stopped: EventBody[] = outage.stopped && !isKnown ? [{ $case: "runner_stopped", value: { outage } }] : [];
  return {
    events: [...resumed, { $case: "runner_failed", value: { outage } }, ...stopped],
    // If the runner is stopped, the job is free at once, because a worker on another host may take it.
    jobWaitMs: outage.stopped ? 0 : Date.parse(outage.retry_at) - now,
  };
}

function outageOf(
  trouble: RunnerTrouble,
  before: RunnerOutage | undefined,
  place: Pick<RunnerOutage, "host" | "holds_back" | "failures">,
  backOffMs: number,
  now: number,
): RunnerOutage {
  const kind = oneOf("runner_trouble.kind", trouble.kind, PROVIDER_ERROR_KINDS);
  const askedMs = durationArgument("runner_trouble.retry_after", trouble.retry_after) ?? 0;
  const stopped = isPermanent(kind) || place.failures >= MAX_FAILURES || Boolean(before?.stopped);
  const firstMs = Math.max(1_000, 6 * backOffMs);
  const defaultMs = stopped ? STOPPED_RETRY_MS : firstMs * 2 ** (place.failures - 1);
  const waitMs = Math.max(askedMs, kind === "no_quota" && askedMs > 0 ? firstMs : defaultMs);
  return {
    ...place,
    runner: within("runner_trouble.runner", trouble.runner, MAX_NAME_LENGTH),
    kind,
    reason: clipEnd(trouble.reason, MAX_REASON_LENGTH),
    stopped,
    failed_at: timeOfMs(now),
    retry_at: timeOfMs(now + Math.min(waitMs, MAX_WAIT_MS)),
  };
}

/** Ends the outages of one runner on a person's request, or those of all runners if `runner` is empty. */
export function decideResumeRunners(outages: readonly RunnerOutage[], runner: string): EventBody[] {
  return outages.filter((one) => runner === "" || one.runner === runner).map(resumeEvent);
}

function resumeEvent({ runner, host }: RunnerOutage): EventBody {
  return { $case: "runner_resumed", value: { runner, host } };
}

/** Returns a sentence about the outage that keeps a worker from starting a run, or an empty string if there is none. */
export function heldBackByOutage(
  outages: readonly RunnerOutage[],
  { runner, host }: Readonly<{ runner: string; host: string }>,
  now: number,
): string {
  const outage = outages.find(
    (one) => one.host === host && [one.runner, one.holds_back].includes(runner) && Date.parse(one.retry_at) > now,
  );
  return outage ? describeOutage(outage) : "";
}

export function evolveOutages(outages: readonly RunnerOutage[], body: EventBody): RunnerOutage[] {
  const without = (gone: Pick<RunnerOutage, "runner" | "host">): RunnerOutage[] =>
    outages.filter(({ runner, host }) => runner !== gone.runner || host !== gone.host);
  if (body.$case === "runner_resumed") return without(body.value);
  const outage = body.$case === "runner_failed" ? body.value.outage : undefined;
  return outage ? [...without(outage), outage] : [...outages];
}
