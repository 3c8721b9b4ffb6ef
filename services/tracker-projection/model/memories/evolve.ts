import type { MemoryRow } from "../rows/repository.js";
import type { TrackerEvent } from "../tracker-event.js";

export function evolveMemory(memory: MemoryRow, { body, position, time, account }: TrackerEvent): MemoryRow {
  // An import has no text if it keeps Muster's.
  const text = body.$case === "memory_recorded" || body.$case === "memory_imported" ? body.value.text : "";
  const verbatim = body.$case === "memory_recorded" && body.value.verbatim;
  const revision = { revised_position: position, revised_at: time, revised_by: account };
  const revised = text === undefined ? memory : { ...memory, text, verbatim, live: text !== "", ...revision };
  if (body.$case !== "memory_imported") return { ...revised, edited: true };
  return { ...revised, record: body.value.record, contested: body.value.contested, edited: false };
}
