import { clipEnd } from "../../../libs/common/text/clip.js";
import { maskSecrets } from "../../../libs/common/text/secrets.js";
import { invalid, oneOf } from "../../../libs/contracts/arguments.js";
import { type AppendTranscriptRequest, RunProgress, type TranscriptEntry } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import {
  ENTRY_KINDS,
  ENTRY_SOURCES,
  entrySize,
  MAX_APPEND_BYTES,
  MAX_APPEND_ENTRIES,
} from "../../../libs/domain/runs/transcript.js";

const MAX_LABEL_LENGTH = 200;

/** The entries of one append, which cover the positions from `start` to `end`. */
export interface Batch {
  readonly start: number;
  readonly end: number;
  readonly entries: TranscriptEntry[];
}

/** Masks secrets of a known form, such as tokens and private keys. The worker masks its own variables. */
export function maskKnownSecrets(text: string): string {
  return maskSecrets(text, {});
}

export function positionArgument(field: string, given: number): number {
  if (Number.isSafeInteger(given) && given >= 0) return given;
  throw invalid(field, `is ${given}: give a whole number, 0 or more`);
}

/** Checks an append, and gives each entry its position. Positions count the text as it was sent. */
export function readBatch({ offset, entries }: Pick<AppendTranscriptRequest, "offset" | "entries">): Batch {
  const start = positionArgument("offset", offset);
  if (entries.length > MAX_APPEND_ENTRIES || entries.reduce((sum, one) => sum + entrySize(one), 0) > MAX_APPEND_BYTES) {
    const message = `An append holds at most ${MAX_APPEND_ENTRIES} entries and ${MAX_APPEND_BYTES / 1024} KiB: send smaller ones.`;
    throw new Refusal("too_large", message, { field: "entries" });
  }
  let end = start;
  const placed = entries.map((entry): TranscriptEntry => {
    end += entrySize(entry);
    return {
      position: end,
      at: label(entry.at),
      kind: oneOf("kind", entry.kind, ENTRY_KINDS),
      source: oneOf("source", entry.source, ENTRY_SOURCES),
      text: maskKnownSecrets(entry.text),
      tool: label(entry.tool),
      tool_id: label(entry.tool_id),
      is_error: entry.is_error,
      cut_bytes: 0,
    };
  });
  return { start, end: positionArgument("offset", end), entries: placed };
}

export function readProgress(given: RunProgress, runId: string, now: number): RunProgress {
  const amount = (field: "input_tokens" | "output_tokens" | "cost_usd"): number => {
    if (Number.isFinite(given[field]) && given[field] >= 0) return given[field];
    throw invalid(field, `is ${given[field]}: give 0 or more`);
  };
  return RunProgress.fromPartial({
    run_id: runId,
    step: label(given.step),
    activity: label(given.activity),
    input_tokens: amount("input_tokens"),
    output_tokens: amount("output_tokens"),
    cost_usd: amount("cost_usd"),
    updated_at: new Date(now).toISOString(),
  });
}

function label(text: string): string {
  return text && clipEnd(maskKnownSecrets(text), MAX_LABEL_LENGTH);
}
