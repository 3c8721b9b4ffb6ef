import { sql } from "kysely";
import { categoryOf } from "../../model/issues/statuses.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import { matching } from "../issue-filter.js";
import type { TrackerState } from "../tracker-state.js";
import type { GraphChange } from "./graph-change.js";

/** Stores new settings. If a status has moved to another category, the issues with that status move too. */
export async function projectSettings(state: TrackerState, graph: GraphChange, event: TrackerEvent): Promise<void> {
  const { body, position } = event;
  if (body.$case !== "tracker_settings_changed" || !body.value.settings) return;
  const { settings } = body.value;
  const repository = await state.repository();
  state.repositories.put({ ...repository, settings }, position);

  const moved = Object.keys(settings.statuses).filter(
    (status) => categoryOf(status, settings) !== categoryOf(status, repository.settings),
  );
  if (moved.length === 0) return;
  const issues = await state.issues.fetch(
    matching(state).where(sql<boolean>`status = any(${moved}) and origin is null`),
  );
  for (const issue of issues) graph.update({ ...issue, category: categoryOf(issue.status, settings) });
}
