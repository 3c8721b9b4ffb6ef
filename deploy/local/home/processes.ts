import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { readOutputSync } from "../../../libs/common/process.js";
import { inHome } from "./layout.js";

/** The signal that shuts each kind of process down gracefully. */
export const STOP_SIGNALS = { muster: "SIGTERM", postgres: "SIGINT", nats: "SIGINT" } as const;

export type ProcessKind = keyof typeof STOP_SIGNALS;

/** A process that belongs to a home. It is recorded as an empty file, whose name holds these three fields. */
export interface ProcessRecord {
  readonly kind: ProcessKind;
  readonly pid: number;
  /** Identifies when the process started, which tells it apart from a later process with the same pid. */
  readonly startStamp: string;
}

const POLL_MS = 20;

/** Returns a stamp of the process's start time, or undefined if the process is not running or is a zombie. */
export function startStampOf(pid: number): string | undefined {
  if (process.platform !== "linux") {
    const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
    const stdout = readOutputSync("ps", ["-o", "state=,lstart=", "-p", String(pid)], { env });
    const [state, ...started] = stdout.trim().split(/\W+/);
    return !state || state.startsWith("Z") ? undefined : started.join("-");
  }
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    return undefined;
  }
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, threads, startTicks] = [fields[0], fields[17], fields[19]];
  // The first thread can be a zombie while others still hold the process's ports and files.
  if ((state === "Z" || state === "X") && Number(threads) <= 1) return undefined;
  return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()}-${startTicks}`;
}

export function isRunning({ pid, startStamp }: ProcessRecord): boolean {
  return startStampOf(pid) === startStamp;
}

export function recordProcess(home: string, kind: ProcessKind, pid: number): ProcessRecord {
  const record = { kind, pid, startStamp: startStampOf(pid) ?? "ended" };
  mkdirSync(inHome(home, "processes"), { recursive: true, mode: 0o700 });
  writeFileSync(pathOf(home, record), "");
  return record;
}

export function forgetProcess(home: string, record: ProcessRecord): void {
  rmSync(pathOf(home, record), { force: true });
}

/** Also returns the records of processes that have exited without removing them. */
export function recordedProcesses(home: string): ProcessRecord[] {
  const folder = inHome(home, "processes");
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const [kind = "", pid = "", startStamp] = name.split(".");
    const isRecord = Object.hasOwn(STOP_SIGNALS, kind) && /^[1-9]\d*$/.test(pid) && startStamp;
    return isRecord ? [{ kind: kind as ProcessKind, pid: Number(pid), startStamp }] : [];
  });
}

/** Asks a process to stop, and kills it if it has not after `graceMs`. */
export async function stopProcess(record: ProcessRecord, graceMs: number): Promise<void> {
  for (const signal of [STOP_SIGNALS[record.kind], "SIGKILL"]) {
    if (!isRunning(record)) return;
    try {
      process.kill(record.pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
    for (const deadline = Date.now() + graceMs; isRunning(record) && Date.now() < deadline; ) await delay(POLL_MS);
  }
}

function pathOf(home: string, { kind, pid, startStamp }: ProcessRecord): string {
  return join(inHome(home, "processes"), `${kind}.${pid}.${startStamp}`);
}
