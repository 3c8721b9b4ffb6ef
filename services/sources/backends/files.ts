import type { Stats } from "node:fs";
import { lstat } from "node:fs/promises";
import { dirname } from "node:path";
import { SourceError } from "./backend.js";

/** Some file systems round timestamps to two seconds. */
const COARSEST_CLOCK_MS = 2_000;

/** Uses ctime and not mtime, because copying a file or unpacking an archive can set mtime back. */
export function changedSince({ ctimeMs }: Stats, since: number | undefined): boolean {
  return since === undefined || ctimeMs >= since - COARSEST_CLOCK_MS;
}

/**
 * Returns a cached test of whether a path may now lead to a different file, because the file or a folder above it was
 * moved into place or is a new symlink. Such a swap leaves the file's own timestamps unchanged.
 */
export function swapsSince(since: number | undefined): (path: string) => Promise<boolean> {
  const answers = new Map<string, Promise<boolean>>();
  const check = async (path: string): Promise<boolean> => {
    const stats = await lstat(path);
    // Adding a file to a folder sets the folder's ctime and mtime. Moving the folder sets only its ctime.
    if (changedSince(stats, since) && (stats.isSymbolicLink() || stats.ctimeMs !== stats.mtimeMs)) return true;
    return dirname(path) !== path && wasSwapped(dirname(path));
  };
  const wasSwapped = (path: string): Promise<boolean> => {
    const answer = answers.get(path) ?? check(path);
    answers.set(path, answer);
    return answer;
  };
  return wasSwapped;
}

/** Describes a file system error, as the rest of a sentence about the file. Any other error is rethrown. */
export function fileProblem(error: unknown): string {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (!syscall) throw error;
  if (code === "ENOENT") return "does not exist";
  return code === "EACCES" || code === "EPERM" ? "cannot be accessed by the server's user" : `cannot be used (${code})`;
}

export function unusable(name: string, error: unknown): SourceError {
  return new SourceError(`${name} ${fileProblem(error)}: fix that, or the source's path`, { cause: error });
}
