import { evolveMemory } from "../../model/memories/evolve.js";
import { MemoryRow } from "../../model/rows/repository.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";

export async function projectMemory(state: TrackerState, event: TrackerEvent): Promise<void> {
  if (!("slug" in event.body.value)) return;
  const key = state.key(event.body.value.slug);
  state.memories.put(evolveMemory((await state.memories.get(key)) ?? new MemoryRow(key), event), event.position);
}
