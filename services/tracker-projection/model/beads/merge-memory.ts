import type { MemoryRow } from "../../store/tables.js";
import { bothChanged, type Merge, valuesApart } from "./merge.js";
import { sameJson } from "./record.js";
import { writeMemoryLine } from "./write-line.js";

/** Merges a memory line by the rule for an issue's field. */
export function mergeMemory(
  line: string,
  slug: string,
  theirs: string,
  held: MemoryRow | undefined,
  overwrite: boolean,
): Merge {
  const ours = held?.text ?? "";
  const base = held?.record ? String(JSON.parse(held.record).value).toWellFormed() : "";
  const isTheirChange = theirs !== ours && (theirs !== base || held?.contested === true);
  const contested = isTheirChange && (ours !== base || held?.edited === true) && !overwrite;
  const conflicts = contested ? [bothChanged(slug, "value", valuesApart("its text", ours, theirs))] : [];
  const text = isTheirChange && !contested ? theirs : undefined;
  const outcome = contested ? "uncounted" : text === undefined ? "unchanged" : held?.live ? "updated" : "created";
  const known = held?.record || writeMemoryLine(slug, ours, "");
  if (text === undefined && sameJson(known, line) && held?.contested === contested) return { outcome, conflicts };
  return { outcome, conflicts, event: { $case: "memory_imported", value: { slug, record: line, text, contested } } };
}
