import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readlinkSync, rmSync, statSync, utimes, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";

/** Identifies this machine and container, because a process id has no meaning outside them. */
const MACHINE_ID = createHash("sha256").update(`${hostname()} ${pidNamespace()}`).digest("hex").slice(0, 12);

/** A process on another machine cannot be checked by its id, so each lock's owner touches its file this often. */
const HEARTBEAT_MS = 60_000;
const STALE_AFTER_MS = 10 * HEARTBEAT_MS;

/** The locks of this process. After a container's restart, a dead worker's locks can have this process's id too. */
const held = new Set<string>();

/**
 * Locks a name and returns the unlock function, or undefined if a live process has the lock. The lease is not enough: a
 * suspended worker loses its lease while its agent still writes to the worktree.
 */
export function tryLock(folder: string, name: string): (() => void) | undefined {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Each process writes its file before it looks for others, so in a race both may fail but never both succeed.
  const own = [name, MACHINE_ID, process.pid, randomUUID()].join("@");
  writeFileSync(join(folder, own), "");
  held.add(own);
  const heartbeat = setInterval(() => utimes(join(folder, own), new Date(), new Date(), () => {}), HEARTBEAT_MS);
  heartbeat.unref();
  const unlock = (): void => {
    clearInterval(heartbeat);
    held.delete(own);
    rmSync(join(folder, own), { force: true });
  };
  for (const entry of readdirSync(folder).filter((other) => other !== own && other.startsWith(`${name}@`))) {
    if (isHeld(folder, entry)) return void unlock();
    rmSync(join(folder, entry), { force: true });
  }
  return unlock;
}

function isHeld(folder: string, entry: string): boolean {
  const [, machine, pid] = entry.split("@");
  if (machine !== MACHINE_ID) return isFresh(join(folder, entry));
  return Number(pid) === process.pid ? held.has(entry) : isAlive(Number(pid));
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
