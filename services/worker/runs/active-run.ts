import { setTimeout as sleep } from "node:timers/promises";
import type { AgentEvent } from "../../../libs/checkout/runners/events.js";
import type { JsonClient } from "../../../libs/client/json-client.js";
import type { RepositoryName } from "../../../libs/client/repository.js";
import type { RunReport } from "../../../libs/contracts/index.js";
import { isTransient, Refusal } from "../../../libs/contracts/refusal.js";
import { withDeadline } from "../deadline.js";
import { rateLimitMs } from "../model/backoff.js";
import { LogTail } from "../model/log-tail.js";
import type { Run, RunStep, Work } from "../model/run.js";
import type { RunResult } from "../model/run-result.js";
import { UsageMeter } from "../model/usage-meter.js";
import type { WorkerContext } from "./context.js";
import { retryingClient } from "./retrying-client.js";

const MAX_OUTAGE_MS = 5 * 60_000;
/** A worker that wakes up past its deadline still asks, since the lease may have been extended. */
const MIN_RENEWAL_TIMEOUT_MS = 10_000;

/** A run in this process: it keeps the lease alive, and tells the tracker what happens. */
export class ActiveRun {
  /** Fires when the lease is lost, or the worker stops. */
  readonly signal: AbortSignal;
  /** Its calls outlast an outage, and end with `signal`. */
  readonly client: JsonClient;
  /** The start of a request that is made under the lease. */
  readonly underLease: RepositoryName & { readonly lease: string };
  readonly log: LogTail;
  /** The names of the runners that have answered. */
  readonly workingRunners = new Set<string>();
  readonly #meter = new UsageMeter();
  readonly #end = new AbortController();
  #pendingReport: Partial<RunReport> = {};
  #renewedAt = Date.now();

  constructor(
    readonly context: WorkerContext,
    readonly work: Work,
    private readonly stop: AbortSignal,
  ) {
    this.signal = AbortSignal.any([stop, this.#end.signal]);
    this.client = this.retrying(context.client);
    this.underLease = { ...context.repository, lease: work.lease.id };
    this.log = new LogTail(context.mask);
    void this.#renewLease();
  }

  retrying(client: JsonClient): JsonClient {
    return retryingClient(client, MAX_OUTAGE_MS, this.signal);
  }

  /** Tells whoever watches the worker, and the log. */
  print(line: string): void {
    this.context.terminal.note(`${this.work.job.id}: ${this.context.mask(line)}`);
    this.log.addNote(line);
  }

  /** Takes every event of the run's agent and reviewers. */
  readonly observe = (event: AgentEvent): void => {
    this.#meter.observe(event);
    if (event.type === "warning") this.print(event.text);
  };

  /** Goes to the tracker with the next step, or with the end. */
  addToReport(changes: Partial<RunReport>): void {
    const findings = [...(this.#pendingReport.findings ?? []), ...(changes.findings ?? [])];
    this.#pendingReport = { ...this.#pendingReport, ...changes, findings };
  }

  async startStep(step: RunStep): Promise<void> {
    this.print(step);
    const report = { ...this.#pendingReport, ...this.#usage(), step };
    await this.#trackRenewal(this.client.call("FleetService/ReportRun", { ...this.underLease, report }));
    this.#pendingReport = {};
  }

  /** Resolves only if the lease holds, and the next taker will know of the commit. */
  async recordCommit(commit: string, branch: string): Promise<void> {
    // An answer that has been lying unread for as long as a lease proves nothing.
    do await this.#trackRenewal(this.client.call("FleetService/RecordCommit", { ...this.underLease, commit, branch }));
    while (this.#leaseLeftMs() <= 0);
  }

  /** Gives the run as it is on record. If the lease was lost, only the log and the usage still get there. */
  async finish({ summary, ...result }: RunResult): Promise<Run> {
    const { client, settings, mask, host } = this.context;
    const request = {
      ...this.underLease,
      ...result,
      summary: mask(summary).toWellFormed(),
      report: { ...this.#pendingReport, ...this.#usage() },
      log: this.log.read(),
      retry_after: `${rateLimitMs(settings.back_off)}ms`,
      host,
      working_runners: [...this.workingRunners],
    };
    try {
      const finishing = this.stop.aborted ? client : retryingClient(client, MAX_OUTAGE_MS, this.stop);
      return ((await finishing.call("FleetService/FinishRun", request)).run as Run | null) ?? this.work.run;
    } finally {
      this.#end.abort();
    }
  }

  #usage(): Partial<RunReport> {
    const { inputTokens, outputTokens, costUsd } = this.#meter;
    return { input_tokens: inputTokens, output_tokens: outputTokens, cost_usd: costUsd };
  }

  #leaseLeftMs(): number {
    return this.#renewedAt + this.context.settings.lease - Date.now();
  }

  async #trackRenewal(call: Promise<unknown>): Promise<void> {
    const sentAt = Date.now();
    try {
      await call;
      this.#renewedAt = Math.max(this.#renewedAt, sentAt);
    } catch (error) {
      if (error instanceof Refusal && error.reason === "lease_lost") this.#end.abort(error);
      throw error;
    }
  }

  async #renewLease(): Promise<void> {
    const { signal } = this;
    while (!signal.aborted) {
      await sleep(this.context.settings.lease / 4, undefined, { signal }).catch(() => {});
      const expired = new Refusal("lease_lost", "The lease ran out while the server could not be reached.");
      try {
        // With the usage so far, which is then on record even if this process is killed.
        const request = { ...this.underLease, report: this.#usage() };
        await withDeadline(Math.max(this.#leaseLeftMs(), MIN_RENEWAL_TIMEOUT_MS), expired, signal, (either) =>
          this.#trackRenewal(this.client.call("FleetService/ReportRun", request, { signal: either })),
        );
      } catch (cause) {
        const isFinal = cause instanceof Refusal && cause.reason !== "internal" && !isTransient(cause);
        if (isFinal || this.#leaseLeftMs() <= 0) this.#end.abort(isFinal ? cause : expired);
      }
    }
  }
}
