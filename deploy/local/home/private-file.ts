import { readFileSync } from "node:fs";
import { replaceFile } from "../../../libs/common/files/replace-file.js";

/** Replaces a file with one that only its owner can read. */
export function writePrivateFile(path: string, text: string): void {
  replaceFile(path, text, 0o600);
}

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
