import { readFileSync, statSync } from "node:fs";
import { replaceFile } from "./replace-file.js";
import { decodeText, encodeLike } from "./text-decoder.js";

/**
 * Atomically replaces a file's text with the result of `edit`, and keeps its encoding and byte order mark. It is
 * synchronous, which leaves the least time for another writer to change the file between the read and the write.
 */
export function editTextFile(path: string, edit: (text: string) => string): void {
  const bytes = readFileSync(path);
  const text = decodeText(bytes);
  const edited = edit(text);
  if (edited !== text) replaceFile(path, encodeLike(bytes, edited), statSync(path).mode & 0o777);
}
