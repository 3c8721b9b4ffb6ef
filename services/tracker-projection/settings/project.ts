import { sql } from "kysely";
import { categoryOf } from "../issues/vocabulary.js";
import type { GraphChange } from "../readiness/graph-change.js";
import { matching, readFilter } from "../reading/filter.js";
import type { Fact } from "../store/fact.js";
import { wholeRows } from "../store/reader.js";
import type { TrackerView } from "../store/tracker-view.js";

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
