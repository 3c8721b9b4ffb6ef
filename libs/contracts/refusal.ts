const INVALID = { grpc: "INVALID_ARGUMENT", http: 400 } as const;
const DENIED = { grpc: "PERMISSION_DENIED", http: 403 } as const;
const MISSING = { grpc: "NOT_FOUND", http: 404 } as const;
const WRONG_STATE = { grpc: "FAILED_PRECONDITION", http: 409 } as const;
const LOST_RACE = { grpc: "ABORTED", http: 409 } as const;
const TAKEN = { grpc: "ALREADY_EXISTS", http: 409 } as const;

/** Every error reason, with its gRPC and HTTP status. The comments are printed in docs/reference/errors.md. */
export const REASONS = {
  /** The token is missing, unknown, revoked or expired. */
  unauthenticated: { grpc: "UNAUTHENTICATED", http: 401 },
  /** The call needs a higher role, another account, or an administrator. */
  permission_denied: DENIED,
  /** The call writes, and the token can only read this repository. */
  repository_write_access_required: DENIED,

  /** A field, an option or a setting is wrong. The message names it. */
  invalid_argument: INVALID,
  /** The repository's owner or name is empty or malformed. */
  invalid_repository: INVALID,
  /** A capture's `problem` is blank. */
  blank_problem_statement: INVALID,
  /** A capture's `problem` is over 4,000 bytes. */
  problem_statement_too_long: INVALID,
  /** A capture's `current_behavior`, or one criterion, is over 4,000 bytes. */
  section_too_long: INVALID,
  /** An issue's field or label has an invalid value. */
  invalid_issue: INVALID,
  /** A line of the imported file is invalid. Nothing was stored. */
  invalid_import: INVALID,

  /** Something that the call names does not exist, such as an account, a memory or a method. */
  not_found: MISSING,
  /** The repository is missing, or hidden from this token. */
  repository_not_found: MISSING,
  /** The repository has no such issue, or had none at that ref. */
  issue_not_found: MISSING,
  /** The repository has no such position or tag. */
  ref_not_found: MISSING,
  /** There is no source of that name that the token can see. */
  source_not_found: MISSING,

  /** The name is taken. */
  already_exists: TAKEN,
  /** The account has already used this `request_id` for a different request. */
  request_id_reused: TAKEN,
  /** The write would create a dependency cycle. The message shows the cycle. */
  dependency_cycle: WRONG_STATE,
  /** The issue cannot be claimed yet. The message says why. */
  issue_not_ready: WRONG_STATE,
  /** An outside source owns this issue or field. Change it there. */
  owned_by_source: WRONG_STATE,
  /** The lease has ended. Stop work on the issue, or claim it again. */
  lease_lost: WRONG_STATE,
  /** The dispatch's current state does not allow this call. */
  wrong_dispatch_state: WRONG_STATE,
  /** The job's current state does not allow this call, or the named run is not its newest. */
  wrong_job_state: WRONG_STATE,
  /** The repository is paused, and grants no new claim until `muster resume`. */
  paused: WRONG_STATE,
  /** The repository is archived, and takes no writes until `muster repo unarchive`. */
  repository_archived: WRONG_STATE,
  /** Only an archived repository can be deleted. */
  repository_not_archived: WRONG_STATE,
  /** The account that the call names is disabled, and gets no token or invitation until `muster account enable`. */
  account_disabled: WRONG_STATE,
  /** The call would leave the server without an administrator. */
  last_administrator: WRONG_STATE,
  /** The forge did not accept a pull request, comment, review or status, and a retry would not help. */
  forge_refused: WRONG_STATE,
  /** The issue is claimed, and the call has neither the lease nor `force`. */
  issue_claimed: LOST_RACE,
  /** The issue has changed since the given `version`. Read it again. */
  version_conflict: LOST_RACE,

  /** A review's intent argues for the change instead of describing it. The message quotes the words. */
  intent_refused: INVALID,
  /** The change has no passing verdict. */
  review_required: WRONG_STATE,
  /** The fix is empty, too large, or touches other files. */
  fix_refused: WRONG_STATE,
  /** Twice in a row, the reviewer's reply did not end in a `VERDICT:` line that counts all of its findings. */
  verdict_unreadable: WRONG_STATE,
  /** The runner crashed, timed out or was cut off. */
  runner_failed: WRONG_STATE,

  /** A request, a file or a diff is over its size limit. Muster never truncates it. */
  too_large: { grpc: "RESOURCE_EXHAUSTED", http: 413 },
  /** The token is over the operator's rate limit. Wait, and retry. */
  rate_limited: { grpc: "RESOURCE_EXHAUSTED", http: 429 },
  /** A service is down or overloaded. Retry with the same `request_id`. */
  unavailable: { grpc: "UNAVAILABLE", http: 503 },
  /** An unexpected error in Muster. The message has the id to look for in the server's log. */
  internal: { grpc: "INTERNAL", http: 500 },
} as const;

export type Reason = keyof typeof REASONS;

export function isReason(text: string): text is Reason {
  return Object.hasOwn(REASONS, text);
}

/**
 * An error that is meant for the caller. Programs branch on `reason`. The message says what was wrong and what to do,
 * and `metadata` repeats its values. `cause` is only logged, and is never sent to the caller.
 */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly reason: Reason,
    message: string,
    readonly metadata: Readonly<Record<string, string>> = {},
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

const QUOTED_LENGTH = 100;

/** Quotes user text for an error message, on one line and truncated. */
export function quote(text: string): string {
  return JSON.stringify(text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH).toWellFormed()}…` : text);
}

/** Whether a server is down or over its rate limit, so that the same call may work later. */
export function isTransient(error: unknown): error is Refusal {
  return error instanceof Refusal && ["unavailable", "rate_limited"].includes(error.reason);
}

/** Returns how long a rate limit asks the caller to wait, or 0. */
export function askedWaitMs(error: unknown): number {
  return (error instanceof Refusal && Number(error.metadata.retry_after_seconds) * 1000) || 0;
}

/** Whether a server could not be reached, so that the same call may work later. */
export function isUnavailable(error: unknown): boolean {
  return error instanceof Refusal && error.reason === "unavailable";
}

/** For `catch`: turns one kind of refusal into undefined, and throws any other error again. */
export function ignoring(reason: Reason): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof Refusal && error.reason === reason) return undefined;
    throw error;
  };
}
