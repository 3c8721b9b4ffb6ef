import pg from "pg";
import { Refusal } from "../../contracts/refusal.js";

export function databaseUnavailable(cause: unknown): Refusal {
  const message = 'PostgreSQL cannot be reached: try again, and see "muster status" if it lasts.';
  return new Refusal("unavailable", message, {}, { cause });
}

/** PostgreSQL has no room for a write. Reads still work, and so does the write once there is room. */
export class DiskFullError extends Refusal {
  constructor(cause: unknown) {
    const message = "PostgreSQL's disk is full, so nothing was changed: free space on it, and try again.";
    super("unavailable", message, {}, { cause });
  }
}

export function isDiskFull(error: unknown): boolean {
  return error instanceof pg.DatabaseError && error.code === "53100";
}

/** A migration has changed the result type of a prepared statement. Running the transaction again succeeds. */
export class StalePlanError extends Refusal {
  constructor(cause: unknown) {
    super("unavailable", "The database's tables have just changed: try again.", {}, { cause });
  }
}

/** Runs `work`, and runs it once more if it met a stale plan. */
export function retryStalePlan<Result>(work: () => Promise<Result>): Promise<Result> {
  return work().catch((error: unknown) => (error instanceof StalePlanError ? work() : Promise.reject(error)));
}

/** PostgreSQL reports a stale plan with the general code for an unsupported feature, from this one routine. */
export function isStalePlan(error: unknown): boolean {
  return error instanceof pg.DatabaseError && error.code === "0A000" && error.routine === "RevalidateCachedQuery";
}

/**
 * Class 08 is a broken connection, 57P a server that is shutting down, 25P03 a session that the server has ended, and
 * 25006 a primary that has become a standby. An error from a system call is a dead socket.
 */
export function isConnectionFailure(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return /^(08|57P|25P03|25006)/.test(error.code ?? "");
  return error instanceof Error && "syscall" in error;
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof pg.DatabaseError && error.code === "23505";
}

/** A wait for a lock has timed out, or has ended in a deadlock. */
export function isLockFailure(error: unknown): boolean {
  return error instanceof pg.DatabaseError && ["55P03", "40P01"].includes(error.code ?? "");
}

export function isPermissionDenied(error: unknown): boolean {
  return error instanceof pg.DatabaseError && error.code === "42501";
}
