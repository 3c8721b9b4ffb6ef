import { randomUUID } from "node:crypto";
import { chmodSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Replaces a file at once: a reader, or a crash, finds the old content or the new. */
export function replaceFile(path: string, content: string | Uint8Array, mode: number | undefined): void {
  const draft = join(dirname(path), `.${basename(path)}.${randomUUID()}.tmp`);
  try {
    writeFileSync(draft, content, { mode: mode ?? 0o666, flag: "wx", flush: true });
    // The umask may have taken bits away.
    if (mode !== undefined) chmodSync(draft, mode);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
