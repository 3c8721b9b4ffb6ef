import { TagRow } from "../../model/rows/repository.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";

export async function projectTag(state: TrackerState, { body, position, time, account }: TrackerEvent): Promise<void> {
  if (body.$case !== "tag_created") return;
  const key = state.key(body.value.tag);
  await state.tags.load([key]);
  state.tags.put({ ...new TagRow(key), ...body.value, created_at: time, created_by: account }, position);
}
