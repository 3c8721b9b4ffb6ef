import { invalidArgument } from "../../../../libs/contracts/arguments.js";
import type { ChangedFile } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";

/** Packs whole files, in order, into as few diffs of at most `maxBytes` as possible. No file is truncated. */
export function splitDiff(files: readonly ChangedFile[], patches: readonly string[], maxBytes: number): string[] {
  if (patches.length !== files.length || patches.some((patch) => patch.trim() === "")) {
    throw invalidArgument("patches", "patches does not match files: give the diff of each file, in the same order.");
  }
  const parts: string[][] = [];
  let room = 0;
  for (const [index, patch] of patches.entries()) {
    const bytes = Buffer.byteLength(patch);
    if (bytes > maxBytes) {
      const path = files[index]?.path ?? "";
      const message = `The diff of ${quote(path)} is ${bytes} bytes, and one review call takes ${maxBytes}: make the change in smaller steps, leave the file out of the gate's paths, or raise max_diff_bytes.`;
      throw new Refusal("too_large", message, { path });
    }
    if (bytes > room) {
      parts.push([]);
      room = maxBytes;
    }
    parts.at(-1)?.push(patch.endsWith("\n") ? patch : `${patch}\n`);
    room -= bytes;
  }
  return parts.map((part) => part.join(""));
}
