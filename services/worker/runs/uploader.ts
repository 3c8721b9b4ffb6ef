import { setTimeout as sleep } from "node:timers/promises";
import type { JsonClient } from "../../../libs/client/json-client.js";
import type { JsonRequest } from "../../../libs/client/json-methods.js";
import { isTransient, Refusal } from "../../../libs/contracts/refusal.js";
import { type Entry, Outbox } from "../model/outbox.js";

type Append = JsonRequest<"RunsService/AppendTranscript">;
export type Diff = NonNullable<JsonRequest<"RunsService/SaveDiff">["diff"]>;

interface UploaderOptions {
  readonly client: JsonClient;
  readonly underLease: Pick<Append, "owner" | "name" | "lease">;
  progress(): Append["progress"];
  warn(text: string): void;
}

/** The least time between two appends. A line after a silence is sent at once. */
const INTERVAL_MS = 750;
const BACKLOG_INTERVAL_MS = 100;
const RETRY_MS = 2_000;

/** Sends a run's transcript and diff in the background. The run never fails because of it. */
export class Uploader {
  readonly #outbox = new Outbox();
  readonly #stopped = new AbortController();
  /** Ends the current pause. */
  #hurry = new AbortController();
  /** An append is repeated unchanged until it succeeds, so that the server can recognise a repeat. */
  #unconfirmed: Append | undefined;
  #diff: Diff | undefined;
  #hasNews = false;
  #isLast = false;
  #hasSucceeded = false;
  /** Settles when the loop has sent everything, or has given up. */
  #sending: Promise<void> | undefined;
  /** Set while somebody waits in `flush`, and called when there is nothing more to wait for. */
  #onFlushed: (() => void) | undefined;

  constructor(private readonly options: UploaderOptions) {}

  add(entry: Entry): void {
    if (this.#stopped.signal.aborted) return;
    this.#outbox.add(entry);
    this.sendProgress();
  }

  /** Replaces a diff that still waits. */
  saveDiff(diff: Diff): void {
    this.#diff = diff;
    this.#start();
  }

  sendProgress(): void {
    this.#hasNews = true;
    this.#start();
  }

  /** Sends what waits without a pause. Returns once that is done or has failed, and after `timeoutMs` at the latest. */
  async flush(timeoutMs: number): Promise<void> {
    if (!this.#sending || this.#stopped.signal.aborted) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#onFlushed = resolve;
      timer = setTimeout(resolve, timeoutMs);
      this.#hurry.abort();
    });
    clearTimeout(timer);
    this.#onFlushed = undefined;
  }

  /** Sends the rest, and stops. It waits out an outage only if the service has answered before. */
  async close(timeoutMs: number): Promise<void> {
    this.#isLast = true;
    this.sendProgress();
    await this.flush(timeoutMs);
    this.#stopped.abort();
    this.#hurry.abort();
  }

  get #hasWork(): boolean {
    return this.#hasNews || !this.#outbox.isEmpty || this.#unconfirmed !== undefined || this.#diff !== undefined;
  }

  #start(): void {
    // The loop starts in a later microtask, so that entries which are added together are sent together.
    this.#sending ??= Promise.resolve().then(() => this.#sendAll());
  }

  async #sendAll(): Promise<void> {
    while (this.#hasWork && !this.#stopped.signal.aborted) {
      const startedAt = performance.now();
      let pauseMs = 0;
      try {
        pauseMs = (await this.#sendNext()) - (performance.now() - startedAt);
        this.#hasSucceeded = true;
        if (this.#onFlushed) continue;
      } catch (error) {
        pauseMs = RETRY_MS;
        if (!isTransient(error) && !(error instanceof Refusal && error.reason === "internal")) this.#giveUp(error);
        if (!this.#isLast || !this.#hasSucceeded) this.#onFlushed?.();
      }
      if (this.#stopped.signal.aborted) break;
      this.#hurry = new AbortController();
      await sleep(Math.max(0, pauseMs), undefined, { signal: this.#hurry.signal }).catch(() => {});
    }
    this.#sending = undefined;
    this.#onFlushed?.();
  }

  /** Returns the time that is to pass until the next call. */
  async #sendNext(): Promise<number> {
    const { client, underLease, progress } = this.options;
    const options = { signal: this.#stopped.signal, retries: false };
    const diff = this.#diff;
    if (diff) {
      await client.call("RunsService/SaveDiff", { ...underLease, diff }, options).catch((error: unknown) => {
        // A proxy may refuse a large diff, and still pass the transcript.
        if (!(error instanceof Refusal) || error.reason !== "too_large") throw error;
        this.options.warn(`The diff was not sent. ${error.message}`);
      });
      if (this.#diff === diff) this.#diff = undefined;
    }
    if (!this.#unconfirmed) {
      if (!this.#hasNews && this.#outbox.isEmpty) return 0;
      this.#hasNews = false;
      const batch = this.#outbox.take();
      this.#unconfirmed = { ...underLease, ...batch, progress: progress(), last: this.#isLast && this.#outbox.isEmpty };
    }
    const hasBacklog = !this.#outbox.isEmpty;
    await client.call("RunsService/AppendTranscript", this.#unconfirmed, options);
    this.#unconfirmed = undefined;
    return hasBacklog ? BACKLOG_INTERVAL_MS : INTERVAL_MS;
  }

  #giveUp(error: unknown): void {
    if (!this.#stopped.signal.aborted)
      this.options.warn(`No more of the transcript is sent. ${(error as Error).message}`);
    this.#stopped.abort();
  }
}
