import type { Fact } from "../../model/tracker-event.js";
import { blankMemory } from "../blank-rows.js";
import type { TrackerState } from "../tracker-state.js";

export async function projectMemory(state: TrackerState, { body, position, time, account }: Fact): Promise<void> {
  if (body.$case !== "memory_recorded" && body.$case !== "memory_imported" && body.$case !== "memory_forgotten") return;
  const key = state.key(body.value.slug);
  const memory = (await state.memories.get(key)) ?? blankMemory(key);
  const text = body.$case === "memory_forgotten" ? "" : body.value.text;
  const revision = text !== undefined && {
    text,
    live: text !== "",
    revised_position: position,
    revised_at: time,
    revised_by: account,
  };
  const origin = body.$case === "memory_imported" && { record: body.value.record, contested: body.value.contested };
  state.memories.put({ ...memory, ...revision, ...origin, edited: !origin }, position);
}
