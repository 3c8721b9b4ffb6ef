/** The service that keeps transcripts and diffs. Muster works without it, as deployments of 0.1.0 have none. */
export const RUNS_SERVICE = "runs";

/** The kinds of entry that a worker writes. The server adds `cut`. */
export const ENTRY_KINDS = ["text", "tool_call", "tool_result", "output", "step", "note"] as const;
export const ENTRY_SOURCES = ["agent", "setup", "check", "review", "worker"] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];
export type EntrySource = (typeof ENTRY_SOURCES)[number];

/** The most text that one append may carry. */
export const MAX_APPEND_BYTES = 256 * 1024;
export const MAX_APPEND_ENTRIES = 2_000;

export const MAX_DIFF_FILES = 3_000;
export const MAX_PATCH_BYTES = 256 * 1024;
export const MAX_DIFF_BYTES = 2 * 1024 * 1024;

/** How far an entry moves the transcript's position. An empty one counts too, so that each has its own position. */
export function entrySize({ text }: { readonly text: string }): number {
  return Math.max(1, Buffer.byteLength(text));
}
