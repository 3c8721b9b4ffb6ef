import type { Fact } from "../../model/tracker-event.js";
import { rowOf } from "../blank-rows.js";
import type { TrackerState } from "../tracker-state.js";

export async function projectTag(state: TrackerState, { body, position, time, account }: Fact): Promise<void> {
  if (body.$case !== "tag_created") return;
  await state.tags.load([state.key(body.value.tag)]);
  state.tags.put(
    { ...rowOf(state.key(body.value.tag)), ...body.value, created_at: time, created_by: account },
    position,
  );
}
