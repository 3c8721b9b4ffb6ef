import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readlinkSync, rmSync, statSync, utimes, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";

/** A process id means something only on its own machine, and in its own container. */
const MACHINE_ID = createHash("sha256").update(`${hostname()} ${pidNamespace()}`).digest("hex").slice(0, 12);

/** A holder elsewhere cannot be asked whether it lives, so each shows that by heartbeat its file. */
const HEARTBEAT_MS = 60_000;
const STALE_AFTER_MS = 10 * HEARTBEAT_MS;

/**
 * Takes a name for this process, unless a living one has it, and gives the function that lets go. A worker that is
 * paused has lost its lease, but its agent is still writing, so the next worker must not be given the same folder.
 */
export function tryLock(folder: string, name: string): (() => void) | undefined {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Each signs first and looks second, so two at once may both step back, and never both go on.
  const own = [name, MACHINE_ID, process.pid, randomUUID()].join("@");
  writeFileSync(join(folder, own), "");
  const heartbeat = setInterval(() => utimes(join(folder, own), new Date(), new Date(), () => {}), HEARTBEAT_MS);
  heartbeat.unref();
  const unlock = (): void => {
    clearInterval(heartbeat);
    rmSync(join(folder, own), { force: true });
  };
  for (const entry of readdirSync(folder).filter((other) => other !== own && other.startsWith(`${name}@`))) {
    const [, machine, pid] = entry.split("@");
    if (machine === MACHINE_ID ? isAlive(Number(pid)) : isFresh(join(folder, entry))) return void unlock();
    rmSync(join(folder, entry), { force: true });
  }
  return unlock;
}

function isFresh(file: string): boolean {
  return Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < STALE_AFTER_MS;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function pidNamespace(): string {
  try {
    return readlinkSync("/proc/self/ns/pid");
  } catch {
    return "";
  }
}
