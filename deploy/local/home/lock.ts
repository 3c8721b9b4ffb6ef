import { setTimeout as delay } from "node:timers/promises";
import { Refusal } from "../../../libs/contracts/refusal.js";
import {
  forgetProcess,
  isRunning,
  type ProcessRecord,
  recordedProcesses,
  recordProcess,
  stopProcess,
} from "./processes.js";

const ORPHAN_GRACE_MS = 20_000;

export class HomeInUse extends Refusal {
  constructor(
    home: string,
    readonly pid: number,
  ) {
    const advice = 'stop it with "muster down", or set MUSTER_HOME to another folder';
    super("already_exists", `${home} is in use: Muster is already running there (pid ${pid}), so ${advice}.`, { home });
  }
}

/** The Muster process that runs in this home, or is starting or stopping there. */
export function homeHolder(home: string): ProcessRecord | undefined {
  return recordedProcesses(home).find((record) => record.kind === "muster" && isRunning(record));
}

export function refuseHomeInUse(home: string): void {
  const holder = homeHolder(home);
  if (holder) throw new HomeInUse(home, holder.pid);
}

/**
 * Locks a home for this process, and returns a function that unlocks it.
 *
 * Each process records itself and then looks for others, so two can never both find themselves alone. A killed process
 * leaves no stale lock, because its record is ignored. Two processes that see each other retry after a random delay.
 */
export async function lockHome(home: string): Promise<() => void> {
  for (;;) {
    refuseHomeInUse(home);
    const own = recordProcess(home, "muster", process.pid);
    const contenders = recordedProcesses(home).filter((record) => record.kind === "muster" && isRunning(record));
    if (contenders.length === 1) return () => forgetProcess(home, own);
    forgetProcess(home, own);
    await delay(20 + Math.random() * 200);
  }
}

/** Stops the servers that a killed Muster left running, and returns them. The caller must hold the home's lock. */
export async function stopOrphans(home: string): Promise<ProcessRecord[]> {
  const leftovers = recordedProcesses(home).filter((record) => record.kind !== "muster" || !isRunning(record));
  const orphans = leftovers.filter(isRunning);
  await Promise.all(orphans.map((orphan) => stopProcess(orphan, ORPHAN_GRACE_MS)));
  for (const record of leftovers) forgetProcess(home, record);
  return orphans;
}
