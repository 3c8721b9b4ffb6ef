import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RunnerSettings } from "../../domain/settings/runner-settings.js";

const IGNORE_FILES = [".gitignore", ".ignore", ".rgignore", ".geminiignore"];

/** Returns whether a reviewer's search tools skip ignored files. No setting of these two programs turns that off. */
export function obeysIgnoreFiles({ kind }: RunnerSettings): boolean {
  return kind === "claude" || kind === "gemini";
}

/**
 * Comments out every rule of the ignore files in a review's snapshot, so that a change cannot hide a file from its
 * reviewer. The files stay, with the same line numbers, because the reviewer may have to read them.
 */
export function disableIgnoreFiles(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) disableIgnoreFiles(path);
    if (entry.isFile() && IGNORE_FILES.includes(entry.name))
      writeFileSync(path, readFileSync(path, "latin1").replace(/^(?=.)/gm, "# (off only in this review) "), "latin1");
  }
}
