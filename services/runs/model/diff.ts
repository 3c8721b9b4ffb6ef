import { commitArgument, invalid, oneOf, within } from "../../../libs/contracts/arguments.js";
import type { RunDiff } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { MAX_DIFF_BYTES, MAX_DIFF_FILES, MAX_PATCH_BYTES } from "../../../libs/domain/runs/transcript.js";
import { maskKnownSecrets } from "./append.js";

const STATUSES = ["added", "modified", "deleted", "renamed"] as const;
const MAX_PATH_LENGTH = 4_096;

/** Checks a diff that a worker sent, and returns it as it is stored. */
export function readDiff(given: RunDiff | undefined, runId: string, now: number): RunDiff {
  if (!given) throw invalid("diff", "is missing: send one, without files if nothing has changed");
  const sizes = given.files.map(({ patch }) => Buffer.byteLength(patch));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (sizes.length > MAX_DIFF_FILES || total > MAX_DIFF_BYTES || sizes.some((size) => size > MAX_PATCH_BYTES)) {
    const message = `A diff holds at most ${MAX_DIFF_FILES} files, ${MAX_PATCH_BYTES / 1024} KiB for each and ${MAX_DIFF_BYTES / 1024} KiB in all: shorten it, and set truncated or omitted_files.`;
    throw new Refusal("too_large", message, { field: "diff" });
  }
  return {
    run_id: runId,
    saved_at: new Date(now).toISOString(),
    base_commit: commitArgument("base_commit", given.base_commit),
    commit: given.commit && commitArgument("commit", given.commit),
    omitted_files: given.omitted_files,
    files: given.files.map((file) => ({
      ...file,
      path: maskKnownSecrets(within("path", file.path, MAX_PATH_LENGTH)),
      old_path: maskKnownSecrets(within("old_path", file.old_path, MAX_PATH_LENGTH)),
      status: oneOf("status", file.status, STATUSES),
      patch: maskKnownSecrets(file.patch),
    })),
  };
}
