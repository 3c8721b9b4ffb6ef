import { sql } from "kysely";
import { matching, readFilter } from "../../features/reading/filter.js";
import { categoryOf } from "../../model/issues/statuses.js";
import type { Fact } from "../../model/tracker-event.js";
import { wholeRows } from "../reader.js";
import type { TrackerView } from "../tracker-view.js";
import type { GraphChange } from "./graph-change.js";

/** A status that moves to another category takes its issues along. */
export async function projectSettings(view: TrackerView, graph: GraphChange, { body, position }: Fact): Promise<void> {
  if (body.$case !== "tracker_settings_changed" || !body.value.settings) return;
  const { settings } = body.value;
  const repository = await view.repository();
  view.repositories.put({ ...repository, settings }, position);

  const moved = Object.keys(settings.statuses).filter(
    (status) => categoryOf(status, settings) !== categoryOf(status, repository.settings),
  );
  if (moved.length === 0) return;
  const issues = await matching(view, readFilter())
    .$call(wholeRows("issues"))
    .where(sql<boolean>`status = any(${moved}) and origin is null`)
    .execute();
  view.issues.addLoaded(issues);
  for (const issue of issues) graph.update({ ...issue, category: categoryOf(issue.status, settings) });
}
