import type { Health } from "../runtime/health.js";

const KEY = "disk full";
/** On a full disk, small writes still fit into pages that exist. So one that succeeds soon after a failure proves nothing. */
const QUIET_MS = 10_000;

export function hasFullDisk(health: Health): boolean {
  return health.has(KEY);
}

/** Shows a full disk in `muster status`, from the first write that fails until writes succeed again. */
export class DiskProblem {
  #failedAt: number | undefined;

  constructor(private readonly health: Health) {}

  onDiskFull(): void {
    this.#failedAt = Date.now();
    this.health.report(KEY, "PostgreSQL's disk is full, so writes are refused: free space on it, or enlarge it.");
  }

  onCommit(): void {
    if (this.#failedAt === undefined || Date.now() - this.#failedAt < QUIET_MS) return;
    this.#failedAt = undefined;
    this.health.resolve(KEY);
  }
}
