import { setTimeout as sleep } from "node:timers/promises";
import type { AgentEvent } from "../../../libs/checkout/runners/events.js";
import type { JobSandboxes } from "../../../libs/checkout/sandbox/job-sandboxes.js";
import type { JsonClient } from "../../../libs/client/json-client.js";
import type { RepositoryName } from "../../../libs/client/repository.js";
import type { RunReport } from "../../../libs/contracts/index.js";
import { isTransient, Refusal } from "../../../libs/contracts/refusal.js";
import { withDeadline } from "../deadline.js";
import type { RunOptions } from "../git/folder.js";
import { rateLimitMs } from "../model/backoff.js";
import { LogTail } from "../model/log-tail.js";
import type { Place } from "../model/places.js";
import type { Run, RunStep, Work } from "../model/run.js";
import type { RunResult } from "../model/run-result.js";
import { Transcript } from "../model/transcript.js";
import { UsageMeter } from "../model/usage-meter.js";
import type { WorkerContext } from "./context.js";
import { folderOptions } from "./folder-options.js";
import { Instructions } from "./instructions.js";
import { LiveDiff } from "./live-diff.js";
import { retryingClient } from "./retrying-client.js";
import { RunTrace } from "./run-trace.js";
import { LONG_POLL } from "./take-work.js";
import { Uploader } from "./uploader.js";

const WATCH_RETRY_MS = 1_000;
const PLACE_RETRY_MS = 1_000;
/** How long the end of a run waits for its transcript and diff to be sent. */
const UPLOAD_TIMEOUT_MS = 8_000;
/** A plan or a report is only in the agent's last message, so a stop for the usage that ends a turn would lose it. */
const LAST_MESSAGE_GRACE_MS = 2_000;
const MAX_OUTAGE_MS = 5 * 60_000;
/** A worker that was suspended past its lease still tries to renew, because the server may have extended it. */
const MIN_RENEWAL_TIMEOUT_MS = 10_000;

/** A run that this process is working on. It renews the lease, and reports progress to the tracker. */
export class ActiveRun {
  /** Fires when the lease is lost, or the worker stops. */
  readonly signal: AbortSignal;
  /** A client that retries through an outage, until `signal` fires. */
  readonly client: JsonClient;
  /** The fields that every request under this run's lease starts with. */
  readonly underLease: RepositoryName & { readonly lease: string };
  readonly log: LogTail;
  readonly transcript: Transcript;
  readonly diff: LiveDiff;
  readonly trace: RunTrace;
  readonly #uploader: Uploader;
  /** Confines the run's commands. Undefined if `worker.sandbox` is off. */
  readonly sandboxes: JobSandboxes | undefined;
  /** The names of the runners that have answered. */
  readonly workingRunners = new Set<string>();
  readonly instructions: Instructions;
  readonly #meter = new UsageMeter();
  /** For the folders that git writes for this run. */
  readonly folderOptions: RunOptions;
  readonly #end = new AbortController();
  #pendingReport: Partial<RunReport> = {};
  #renewedAt = Date.now();
  /** When the server last said that the run goes on. Reads say so also while writes wait, as during an import. */
  #confirmedAt = Date.now();
  #hasPlace = true;
  /** `again` if more usage has come while a report of usage is under way. */
  #usageReport: "idle" | "sending" | "again" = "idle";

  constructor(
    readonly context: WorkerContext,
    readonly work: Work,
    readonly place: Place,
    private readonly stop: AbortSignal,
  ) {
    this.signal = AbortSignal.any([stop, this.#end.signal]);
    this.trace = new RunTrace(work.run);
    this.client = this.retrying(context.client);
    this.underLease = { ...context.repository, lease: work.lease.id };
    this.log = new LogTail(context.mask);
    const warn = (text: string): void => context.terminal.warn(`${work.job.id}: ${context.mask(text)}`);
    this.#uploader = new Uploader({
      client: this.trace.unrecorded(context.client),
      underLease: this.underLease,
      progress: () => ({ ...this.#usage(), step: this.transcript.step, activity: this.transcript.activity }),
      warn,
    });
    this.transcript = new Transcript(context, (entry) => this.#uploader.add(entry));
    this.diff = new LiveDiff(context, (diff) => this.#uploader.saveDiff(diff), warn);
    this.sandboxes = context.sandboxes?.forJob(work.job.id, (line) => this.print(line));
    this.folderOptions = folderOptions(context, this.sandboxes, {
      signal: this.signal,
      warn: (text) => this.print(text),
    });
    this.instructions = new Instructions(work.job.instructions?.items ?? []);
    void this.#renewLease();
    void this.#watch();
  }

  retrying(client: JsonClient): JsonClient {
    return retryingClient(this.trace.traced(client), MAX_OUTAGE_MS, this.signal);
  }

  /** Writes a line to the worker's terminal and to the run's log. */
  print(line: string): void {
    this.#printToTerminal(line);
    this.note(line);
  }

  /** Writes a message of the worker's to the run's log and transcript. */
  note(text: string): void {
    this.log.addNote(text);
    this.transcript.note(text);
  }

  /** Records an event of the run's agent or, with its gate's name, of a reviewer. */
  readonly observe = (event: AgentEvent, gate?: string): void => {
    this.#meter.observe(event, gate);
    this.transcript.observe(event, gate);
    if (event.type === "usage") {
      this.#uploader.sendProgress();
      void this.#reportUsage();
    }
    if (event.type === "warning") this.print(event.text);
  };

  /** Returns the job's other runs, newest first. */
  async listEarlierRuns(): Promise<Run[]> {
    const { job, run } = this.work;
    const { runs } = await this.client.call("FleetService/ListRuns", { ...this.context.repository, job_id: job.id });
    return (runs as Run[]).filter(({ id }) => id !== run.id);
  }

  /** Adds fields to the report that is sent with the next step, or when the run finishes. */
  addToReport(changes: Partial<RunReport>): void {
    const findings = [...(this.#pendingReport.findings ?? []), ...(changes.findings ?? [])];
    this.#pendingReport = { ...this.#pendingReport, ...changes, findings };
  }

  /** Reports the agent's conversation at once, so that a run that follows a stop can resume it. */
  reportSession(session: string): void {
    this.addToReport({ session });
    // If this fails, the next step reports it.
    this.client.call("FleetService/ReportRun", { ...this.underLease, report: { session } }).catch(() => {});
  }

  /** Starts a step in which the run only waits to land, so that another run's agent can work meanwhile. */
  async giveUpPlace(step: "queue" | "held"): Promise<void> {
    if (this.transcript.step === step && !this.#hasPlace) return;
    this.#hasPlace = false;
    this.addToReport({ place: "given_up" });
    await this.startStep(step);
    this.place.release();
  }

  /** Waits until the server's cap and this worker have room for the run's agent again. */
  async takePlace(): Promise<void> {
    const request = { ...this.underLease, report: { place: "held" } };
    // A new run gets its places in this order too, so no two runs can each hold what the other waits for.
    while (!this.#hasPlace) {
      this.#hasPlace = (await this.client.call("FleetService/ReportRun", request)).run?.place !== "wanted";
      if (!this.#hasPlace) await sleep(PLACE_RETRY_MS, undefined, { signal: this.signal });
    }
    await this.place.take(this.signal);
  }

  async startStep(step: RunStep): Promise<void> {
    this.#printToTerminal(step);
    this.log.addNote(step);
    this.transcript.startStep(step);
    this.trace.startStep(step);
    const report = { ...this.#pendingReport, ...this.#usage(), step };
    const { run, job } = await this.#trackRenewal(
      this.client.call("FleetService/ReportRun", { ...this.underLease, report }),
    );
    this.instructions.update(job?.instructions?.items);
    this.#pendingReport = {};
    this.#endIfOver(run);
    this.#end.signal.throwIfAborted();
    this.#meter.startStep(step);
  }

  /** Records a commit before its push, so that a later run can find it. Throws if the lease is lost. */
  async recordCommit(commit: string, branch: string): Promise<void> {
    // If this process was suspended for a whole lease, the response is stale and the call is repeated.
    do await this.#trackRenewal(this.client.call("FleetService/RecordCommit", { ...this.underLease, commit, branch }));
    while (this.#leaseLeftMs() <= 0);
  }

  /** Finishes the run and returns it as stored. If the lease was lost, only the log and the usage are stored. */
  async finish({ summary, ...result }: RunResult): Promise<Run> {
    // A person who is told of the outcome must find the diff and the transcript.
    await this.#uploader.flush(UPLOAD_TIMEOUT_MS);
    const { settings, mask, host } = this.context;
    const client = this.trace.traced(this.context.client);
    const request = {
      ...this.underLease,
      ...result,
      summary: mask(summary).toWellFormed(),
      report: {
        ...this.#pendingReport,
        ...this.#usage(),
        cost_status: this.#meter.isCostComplete ? "complete" : "incomplete",
      },
      log: this.log.read(),
      retry_after: result.retry_after ?? `${rateLimitMs(settings.back_off)}ms`,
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

  /** Ends the transcript and the trace. */
  async close(finished: Run): Promise<void> {
    this.trace.end(finished);
    await this.#uploader.close(UPLOAD_TIMEOUT_MS);
  }

  #printToTerminal(line: string): void {
    this.context.terminal.note(`${this.work.job.id}: ${this.context.mask(line)}`);
  }

  #usage(): Pick<RunReport, "input_tokens" | "output_tokens" | "cost_usd"> {
    const { inputTokens, outputTokens, costUsd } = this.#meter;
    return { input_tokens: inputTokens, output_tokens: outputTokens, cost_usd: costUsd };
  }

  /** Reports usage as it comes, because the server stops a run at its limit only when it learns of that. */
  async #reportUsage(): Promise<void> {
    const isUnderWay = this.#usageReport !== "idle";
    this.#usageReport = "again";
    if (isUnderWay) return;
    if (this.work.run.deliver) await sleep(LAST_MESSAGE_GRACE_MS, undefined, { signal: this.signal }).catch(() => {});
    while (this.#usageReport === "again" && !this.signal.aborted) {
      this.#usageReport = "sending";
      const request = { ...this.underLease, report: this.#usage() };
      // If this fails, the next renewal reports the usage.
      await this.#trackRenewal(this.client.call("FleetService/ReportRun", request)).then(
        ({ run }) => this.#endIfOver(run),
        () => {},
      );
    }
    this.#usageReport = "idle";
  }

  #endIfOver(run: Readonly<{ outcome: string; summary: string }> | null): void {
    if (run?.outcome === "running") this.#confirmedAt = Date.now();
    else if (run) this.#end.abort(new Refusal("lease_lost", run.summary));
  }

  #leaseLeftMs(): number {
    return this.#renewedAt + this.context.settings.lease - Date.now();
  }

  async #trackRenewal<Response>(call: Promise<Response>): Promise<Response> {
    const sentAt = Date.now();
    try {
      const response = await call;
      this.#renewedAt = Math.max(this.#renewedAt, sentAt);
      return response;
    } catch (error) {
      if (error instanceof Refusal && error.reason === "lease_lost") this.#end.abort(error);
      throw error;
    }
  }

  /** Learns of a steer or a stop at once. An error is not final here, because the renewals decide when the run is lost. */
  async #watch(): Promise<void> {
    const { signal, instructions } = this;
    while (!signal.aborted) {
      try {
        const request = { ...this.underLease, known_instructions: instructions.count, wait: LONG_POLL };
        const { run, job } = await this.context.client.call("FleetService/WatchRun", request, { signal });
        instructions.update(job?.instructions?.items);
        this.#endIfOver(run);
      } catch {
        await sleep(WATCH_RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  /**
   * The server extends a lease for time that it took itself, so this process's clock cannot tell that a lease has
   * ended. Going on is safe, because nothing is pushed without a renewal.
   */
  async #renewLease(): Promise<void> {
    const { signal } = this;
    const { lease } = this.context.settings;
    while (!signal.aborted) {
      await sleep(lease / 4, undefined, { signal }).catch(() => {});
      const unanswered = new Refusal("unavailable", "The server did not answer a renewal in time.");
      try {
        // Each renewal includes the usage so far, so that the usage is stored even if this process is killed.
        const request = { ...this.underLease, report: this.#usage() };
        await withDeadline(Math.max(this.#leaseLeftMs(), MIN_RENEWAL_TIMEOUT_MS), unanswered, signal, (either) =>
          this.#trackRenewal(this.client.call("FleetService/ReportRun", request, { signal: either })),
        );
      } catch (cause) {
        const silentMs = Date.now() - Math.max(this.#renewedAt, this.#confirmedAt);
        if (cause instanceof Refusal && cause.reason !== "internal" && !isTransient(cause)) this.#end.abort(cause);
        else if (silentMs >= Math.max(lease, MAX_OUTAGE_MS)) {
          this.#end.abort(new Refusal("lease_lost", "The lease ran out while the server could not be reached."));
        }
      }
    }
  }
}
