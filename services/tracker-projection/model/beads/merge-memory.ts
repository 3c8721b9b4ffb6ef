import type { MemoryRow } from "../rows/repository.js";
import { bothChanged, describeDifference, type Merge } from "./merge.js";
import { sameJson } from "./record.js";
import { writeMemoryLine } from "./write-line.js";

/** Merges a memory's line three ways, by the same rule as one field of an issue. */
export function mergeMemory(
  line: string,
  slug: string,
  theirs: string,
  local: MemoryRow | undefined,
  overwrite: boolean,
): Merge {
  const ours = local?.text ?? "";
  const base = local?.record ? String(JSON.parse(local.record).value).toWellFormed() : "";
  const isTheirChange = theirs !== ours && (theirs !== base || local?.contested === true);
  const contested = isTheirChange && (ours !== base || local?.edited === true) && !overwrite;
  const conflicts = contested ? [bothChanged(slug, "value", describeDifference("its text", ours, theirs))] : [];
  const text = isTheirChange && !contested ? theirs : undefined;
  const outcome = contested ? "uncounted" : text === undefined ? "unchanged" : local?.live ? "updated" : "created";
  const known = local?.record || writeMemoryLine(slug, ours, "");
  if (text === undefined && sameJson(known, line) && local?.contested === contested) return { outcome, conflicts };
  return { outcome, conflicts, event: { $case: "memory_imported", value: { slug, record: line, text, contested } } };
}
