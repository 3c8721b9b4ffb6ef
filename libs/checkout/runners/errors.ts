import { Refusal } from "../../contracts/refusal.js";
import { PROVIDER_ERROR_KINDS, type ProviderErrorKind } from "../../domain/runs/provider-errors.js";

export type FailureKind = "failed" | "timed_out" | "cut_off" | "context_full" | ProviderErrorKind;

export function isProviderError(kind: FailureKind): kind is ProviderErrorKind {
  return (PROVIDER_ERROR_KINDS as readonly string[]).includes(kind);
}

/** The error that adapters throw. Its message may contain secrets, which `runTurn` masks in a `RunnerFailure`. */
export class TurnError extends Error {
  constructor(
    cause: string,
    readonly kind: FailureKind = "failed",
    /** How long the provider has asked clients to wait before a retry. */
    readonly retryAfterMs?: number | undefined,
  ) {
    super(cause);
  }
}

/** The agent produced no event within the turn's `silenceMs`. */
export class SilenceError extends TurnError {
  constructor(ms: number) {
    super(`it was silent for ${ms / 1000} s`, "timed_out");
  }
}

export class RunnerFailure extends Refusal {
  /** The runner's name in muster.yaml, if the caller of `runTurn` has set it. */
  runner = "";

  constructor(
    readonly kind: FailureKind,
    message: string,
    /** The cause alone, without the advice that the message adds. */
    readonly detail: string = message,
    readonly retryAfterMs?: number | undefined,
  ) {
    super("runner_failed", message, { kind });
  }
}

/** No program reliably reports a missing conversation, so any generic failure to resume is treated as that. */
export function needsNewConversation(error: unknown): error is RunnerFailure {
  return error instanceof RunnerFailure && (error.kind === "failed" || error.kind === "context_full");
}
