import { isPermanent } from "../../domain/runs/provider-errors.js";
import { SilenceError, TurnError } from "./errors.js";
import type { AgentEvent } from "./events.js";

/** Gemini CLI takes half a minute to start on a busy machine. */
const START_OR_END_MS = 120_000;
/** How long a program may keep retrying. After that the run ends, and the worker waits without holding a lease. */
const RETRYING_MS = 60_000;

/** Watches a turn's events, and aborts `signal` when the turn goes silent, times out or keeps retrying. */
export class TurnMonitor {
  readonly #abort = new AbortController();
  readonly signal = this.#abort.signal;
  readonly #runningTools = new Set<string>();
  readonly #deadline: NodeJS.Timeout;
  #silence: NodeJS.Timeout | undefined;
  /** Set while the provider's requests keep failing. */
  #retrying: Readonly<{ since: number; error: TurnError }> | undefined;

  constructor(
    timeoutMs: number,
    private readonly silenceMs: number | undefined,
  ) {
    this.#deadline = setTimeout(() => {
      const note = this.#runningTools.size > 0 ? ", and a tool call had not finished" : "";
      const timedOut = new TurnError(`no answer came in ${timeoutMs / 1000} s${note}`, "timed_out");
      this.#abort.abort(this.#retrying?.error ?? timedOut);
    }, timeoutMs);
    this.#restartSilence();
  }

  observe(event: AgentEvent): void {
    if (event.type === "retry") {
      this.#observeRetry(event.error);
    } else if (event.type !== "warning") {
      if (event.type === "tool_call") this.#runningTools.add(event.id);
      if (event.type === "tool_result") this.#runningTools.delete(event.id);
      if (event.type === "tool_status") this.#runningTools[event.isRunning ? "add" : "delete"](event.id);
      // A stream that is cut on every try still delivers some text, so text does not show that the provider is back.
      if (!["text", "progress", "tool_status"].includes(event.type)) this.#retrying = undefined;
      this.#restartSilence();
    }
  }

  allowSilence(): void {
    this.#restartSilence(START_OR_END_MS);
  }

  close(): void {
    clearTimeout(this.#deadline);
    clearTimeout(this.#silence);
  }

  /** A permanent error gets one retry, which lets a program refresh its sign-in. */
  #observeRetry(error: TurnError): void {
    const since = this.#retrying?.since ?? Date.now();
    const cannotRecover = isPermanent(error.kind) && this.#retrying !== undefined;
    this.#retrying = { since, error };
    if (cannotRecover || Date.now() + (error.retryAfterMs ?? 0) - since > RETRYING_MS) this.#abort.abort(error);
  }

  /** Silence is ignored while a tool runs, because most programs show no output until a command ends. */
  #restartSilence(atLeastMs = 0): void {
    clearTimeout(this.#silence);
    if (!this.silenceMs) return;
    const ms = Math.max(this.silenceMs, atLeastMs);
    this.#silence = setTimeout(() => {
      if (this.#retrying) this.#abort.abort(this.#retrying.error);
      else if (this.#runningTools.size === 0) this.#abort.abort(new SilenceError(ms));
    }, ms);
  }
}
