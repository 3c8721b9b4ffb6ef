import { createHash } from "node:crypto";

/** A run's id is derived from its lease id. So a worker only has to send the lease, and the lease proves the run. */
export function runIdOf(leaseId: string): string {
  return `r-${createHash("sha256").update(leaseId.trim()).digest("hex").slice(0, 16)}`;
}

export function isRunId(id: string): boolean {
  return /^r-[0-9a-f]{16}$/.test(id);
}
