import { Refusal } from "../../contracts/refusal.js";
import { PROVIDER_ERROR_KINDS, type ProviderErrorKind } from "../../domain/runs/provider-errors.js";

export type FailureKind = "failed" | "timed_out" | "cut_off" | "context_full" | ProviderErrorKind;

export function isProviderError(kind: FailureKind): kind is ProviderErrorKind {
  return (PROVIDER_ERROR_KINDS as readonly string[]).includes(kind);
}

/** What an adapter throws: the cause alone, which may hold a secret until `runTurn` has masked it. */
export class TurnError extends Error {
  constructor(
    cause: string,
    readonly kind: FailureKind = "failed",
    /** How long the provider has asked to be left alone. */
    readonly retryAfterMs?: number | undefined,
  ) {
    super(cause);
  }
}

/** The agent showed no sign of life for as long as the turn allows. */
export class SilenceError extends TurnError {
  constructor(ms: number) {
    super(`it was silent for ${ms / 1000} s`, "timed_out");
  }
}

export class RunnerFailure extends Refusal {
  /** The runner's name in muster.yaml, where the caller of `runTurn` has added it. */
  runner = "";

  constructor(
    readonly kind: FailureKind,
    message: string,
    /** The message without its advice. */
    readonly detail: string = message,
    readonly retryAfterMs?: number | undefined,
  ) {
    super("runner_failed", message, { kind });
  }
}

/** No runner says in a dependable way that it lacks a conversation, so any plain failure to resume is taken for that. */
export function needsNewConversation(error: unknown): error is RunnerFailure {
  return error instanceof RunnerFailure && (error.kind === "failed" || error.kind === "context_full");
}
