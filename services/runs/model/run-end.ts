import type { Run } from "../../../libs/contracts/index.js";

/** A worker can be behind when its run ends, for example after an outage. */
const WRITABLE_AFTER_END_MS = 5 * 60_000;
/** How long followers wait for the last words of a worker whose run was ended from outside. */
export const LAST_WORDS_MS = 10_000;

type RunState = Pick<Run, "outcome" | "ended_at">;

export function acceptsWrites({ outcome, ended_at }: RunState, now: number): boolean {
  return outcome === "running" || now - Date.parse(ended_at) < WRITABLE_AFTER_END_MS;
}

/** Whether a reader at the transcript's end can stop. `transcript` is undefined if the run has none. */
export function isOver(run: RunState, transcript: { readonly closed: boolean } | undefined, now: number): boolean {
  if (run.outcome === "running") return false;
  if (!transcript || transcript.closed || run.outcome === "expired") return true;
  return now - Date.parse(run.ended_at) >= LAST_WORDS_MS;
}
