import type { LocalIssue } from "../../model/beads/merge.js";
import { valuesOf } from "../../model/beads/record.js";
import { toEdge } from "../../model/edges/decide.js";
import { isWrittenInMuster } from "../../model/issues/decide-comment.js";
import type { TrackerState } from "../../store/tracker-state.js";
import { commentVersionsOf, toComment } from "../history/queries.js";

/** Loads the issues with these keys, with their texts, edges and comments, in a few queries. */
export async function loadLocalIssues(state: TrackerState, keys: readonly string[]): Promise<Map<string, LocalIssue>> {
  await state.issues.load(keys);
  const issues = keys.flatMap((key) => state.issues.loaded(key) ?? []).filter(({ version }) => version > 0);
  const existing = issues.map(({ key }) => key);
  await state.texts.load(existing);
  await state.records.load(existing);
  await state.edges.loadAround(issues, "out");
  const versions = await commentVersionsOf(state, existing);
  const comments = new Map<string, typeof versions>(existing.map((key) => [key, []]));
  for (const comment of versions) comments.get(comment.issue_key)?.push(comment);

  const local = new Map<string, LocalIssue>();
  for (const row of issues) {
    const ofIssue = comments.get(row.key) ?? [];
    const issueComments = ofIssue.filter(({ is_current }) => is_current);
    const issue = {
      id: row.id,
      values: valuesOf(row, await state.textsOf(row)),
      labels: row.labels,
      edges: state.edges.around(row.key, "out").map(toEdge),
      comments: issueComments.map(toComment),
      ownComments: issueComments
        .filter(isWrittenInMuster)
        .map((entry) => ({ id: entry.event_id, ...toComment(entry) })),
      formerComments: ofIssue.filter(({ is_current }) => !is_current).map(toComment),
    };
    local.set(row.key, { issue, stored: state.records.loaded(row.key), ownEdits: row.own_edits, lease: row.lease });
  }
  return local;
}
