import { readdirSync, readFileSync } from "node:fs";
import { recordedProcesses } from "../../deploy/local/home/processes.js";

/** A process may end at any moment, and then counts for nothing. */
function ofProcess(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The proportional set size of a process, in MB. Unlike resident sizes, those of several processes add up. */
export function megabytesOf(pid: number): number {
  return (Number(/^Pss: +(\d+)/m.exec(ofProcess(pid, "smaps_rollup"))?.[1] ?? 0) * 1024) / 1e6;
}

/** The memory of a local stack's three programs, in MB. PostgreSQL has a process for each connection. */
export function stackMegabytes(home: string): Record<"muster" | "postgres" | "nats", number> {
  const sizes = { muster: 0, postgres: 0, nats: 0 };
  for (const { kind, pid } of recordedProcesses(home)) {
    for (const one of [pid, ...(kind === "postgres" ? childrenOf(pid) : [])]) sizes[kind] += megabytesOf(one);
  }
  return sizes;
}

function childrenOf(parent: number): number[] {
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  return pids.filter((pid) => ofProcess(pid, "stat").split(") ").at(-1)?.split(" ")[1] === String(parent));
}

/** Linux counts CPU time in hundredths of a second. */
const MS_PER_TICK = 10;

/** The CPU time that a local stack has used, in milliseconds. It includes PostgreSQL's processes that have ended. */
export function stackCpuMs(home: string): number {
  const pids = recordedProcesses(home).flatMap(({ kind, pid }) => [
    pid,
    ...(kind === "postgres" ? childrenOf(pid) : []),
  ]);
  const ticks = pids.flatMap((pid) => ofProcess(pid, "stat").split(") ").at(-1)?.split(" ").slice(11, 15) ?? []);
  return ticks.reduce((sum, count) => sum + Number(count), 0) * MS_PER_TICK;
}
