import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface ScratchFolder {
  readonly path: string;
  remove(): Promise<void>;
}

/**
 * Creates a private, empty temporary folder. The same `key` gets the same path unless that path is in use, because
 * agents store their conversations by working directory and can resume them only from there.
 */
export function scratchFolder(key?: string, parent = tmpdir()): ScratchFolder {
  const prefix = join(realpathSync(parent), "muster-");
  const path = (key !== undefined && claim(prefix, key)) || mkdtempSync(prefix);
  return { path, remove: () => rm(path, { recursive: true, force: true, maxRetries: 3 }) };
}

/** Calls `use` with a new temporary folder, and removes the folder afterwards. */
export function withScratchFolder<Value>(use: (path: string) => Promise<Value>, parent?: string): Promise<Value> {
  const { path, remove } = scratchFolder(undefined, parent);
  return Promise.resolve(path).then(use).finally(remove);
}

function claim(prefix: string, key: string): string | undefined {
  const path = prefix + createHash("sha256").update(key).digest("hex").slice(0, 20);
  try {
    mkdirSync(path, { mode: 0o700 });
    return path;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return undefined;
    throw error;
  }
}
