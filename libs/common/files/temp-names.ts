import { createHash, randomBytes } from "node:crypto";
import { readdirSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";

const TEMP_NAME = /^\..+\.muster-(\w{8})-(\d+)-\w{8}\.tmp$/s;
/** Whether a process on another machine lives cannot be asked, so its file counts as left over after this long. */
const ABANDONED_MS = 3600_000;

const thisHost = (): string => createHash("sha256").update(hostname()).digest("hex").slice(0, 8);

/** The path of a hidden file beside `target`. Its name says which process writes it. */
export function tempPathFor(target: string): string {
  const writer = `${thisHost()}-${process.pid}-${randomBytes(4).toString("hex")}`;
  return join(dirname(target), `.${basename(target)}.muster-${writer}.tmp`);
}

/** Removes the temporary files that killed processes have left in a folder. Those that it may not touch stay. */
export function removeLeftovers(folder: string): void {
  for (const name of unlessFailing(() => readdirSync(folder)) ?? []) {
    const [, host, pid] = TEMP_NAME.exec(name) ?? [];
    if (!host) continue;
    const path = join(folder, name);
    unlessFailing(() => {
      const isDead = host === thisHost() && hasEnded(Number(pid));
      if (isDead || Date.now() - statSync(path).mtimeMs > ABANDONED_MS) rmSync(path);
    });
  }
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

function unlessFailing<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
