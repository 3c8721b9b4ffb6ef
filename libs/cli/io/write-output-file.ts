import { realpath, stat } from "node:fs/promises";
import { replaceFileFrom } from "../../common/files/replace-file.js";
import { Refusal } from "../../contracts/refusal.js";
import { fileError } from "./file-error.js";

/** Atomically writes a file that the user named. An existing file keeps its mode, unless `mode` is given. */
export async function writeOutputFile(
  path: string,
  content: AsyncIterable<string | Uint8Array>,
  mode?: number,
): Promise<void> {
  // Renaming over a symbolic link would replace the link instead of its target.
  const target = await realpath(path).catch(() => path);
  const before = await stat(target).catch(() => undefined);
  if (before && !before.isFile()) {
    throw new Refusal("invalid_argument", `${path} is not a plain file: name one, or leave -o out to print.`);
  }
  await replaceFileFrom(target, content, mode ?? before?.mode).catch((error: unknown) => {
    throw fileError("write", path, error);
  });
}
