import { readFileSync, statSync } from "node:fs";
import { replaceFile } from "./replace-file.js";
import { decodeText, encodeLike } from "./text-decoder.js";

/**
 * Replaces a file at once with what `edit` makes of its text, in the encoding and with the byte order mark that it had.
 * It does not yield in between, which leaves another writer the least time to slip in.
 */
export function editTextFile(path: string, edit: (text: string) => string): void {
  const bytes = readFileSync(path);
  const text = decodeText(bytes);
  const edited = edit(text);
  if (edited !== text) replaceFile(path, encodeLike(bytes, edited), statSync(path).mode & 0o777);
}
