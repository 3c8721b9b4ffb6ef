import { clipEnd } from "../../../../libs/common/text/clip.js";
import { oneOf, within } from "../../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { FinishRunRequest, RunnerOutage, RunnerTrouble } from "../../../../libs/contracts/index.js";
import { describeOutage, isPermanent, PROVIDER_ERROR_KINDS } from "../../../../libs/domain/runs/provider-errors.js";
import type { RunRow } from "../rows/fleet.js";
import { timeOfMs } from "../time.js";

/** Passing trouble that comes this often in a row counts as lasting. */
const MOST_FAILURES = 5;
/** A stopped runner is still tried this often, so that work goes on by itself when a quota comes back at night. */
const STOPPED_MS = 15 * 60_000;
const LONGEST_WAIT_MS = 24 * 3600_000;
/** With no try for this long after one was due, an outage's workers are taken to be gone. */
const ABANDONED_MS = 3600_000;
const LONGEST_NAME = 255;
const LONGEST_REASON = 1_000;

export type RunnerReport = Pick<FinishRunRequest, "host" | "runner_trouble" | "working_runners">;

export interface OutageDecision {
  readonly events: EventBody[];
  /** How long the run's job waits. Undefined if the run met no trouble. */
  readonly jobWaitMs?: number;
}

/** What a run that ends says about its runners: which have answered, and which one has failed it. */
export function decideOutages(
  outages: readonly RunnerOutage[],
  row: Pick<RunRow, "run" | "back_off_ms">,
  { host, runner_trouble: trouble, working_runners }: RunnerReport,
  now: number,
): OutageDecision {
  within("host", host, LONGEST_NAME);
  // A run that started before the last failure may have got its answers before that, too.
  const isLater = ({ failed_at }: RunnerOutage): boolean => Date.parse(row.run.started_at) >= Date.parse(failed_at);
  // A runner that answers the implementer and then fails the reviewer is not working.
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
    // The job need not wait for a person: a worker elsewhere may take it.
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
  const stopped = isPermanent(kind) || place.failures >= MOST_FAILURES || Boolean(before?.stopped);
  const firstMs = Math.max(1_000, 6 * backOffMs);
  const usualMs = stopped ? STOPPED_MS : firstMs * 2 ** (place.failures - 1);
  const waitMs = Math.max(askedMs, kind === "no_quota" && askedMs > 0 ? firstMs : usualMs);
  return {
    ...place,
    runner: within("runner_trouble.runner", trouble.runner, LONGEST_NAME),
    kind,
    reason: clipEnd(trouble.reason, LONGEST_REASON),
    stopped,
    failed_at: timeOfMs(now),
    retry_at: timeOfMs(now + Math.min(waitMs, LONGEST_WAIT_MS)),
  };
}

/** A person's word that the trouble is over: for one runner, or with no name for all. */
export function decideResumeRunners(outages: readonly RunnerOutage[], runner: string): EventBody[] {
  return outages.filter((one) => runner === "" || one.runner === runner).map(resumeEvent);
}

function resumeEvent({ runner, host }: RunnerOutage): EventBody {
  return { $case: "runner_resumed", value: { runner, host } };
}

/** Why a worker gets no work now, in a sentence. Empty if none of its runners is out. */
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
