import type { LocalIssue } from "../../model/beads/merge.js";
import { valuesOf } from "../../model/beads/record.js";
import { toEdge } from "../../model/edges/decide.js";
import type { HistoryRow } from "../../model/rows/history.js";
import type { TrackerState } from "../../store/tracker-state.js";
import { commentsOf, toComment } from "../history/queries.js";

/** Loads the issues with these keys, with their texts, edges and comments, in a few queries. */
export async function loadLocalIssues(state: TrackerState, keys: readonly string[]): Promise<Map<string, LocalIssue>> {
  await state.issues.load(keys);
  const issues = keys.map((key) => state.node(key)).filter(({ version }) => version > 0);
  const existing = issues.map(({ key }) => key);
  await state.texts.load(existing);
  await state.records.load(existing);
  await state.edges.loadAround(issues, "out");
  const comments = new Map<string, HistoryRow[]>(existing.map((key) => [key, []]));
  for (const comment of await commentsOf(state, existing)) comments.get(comment.issue_key)?.push(comment);

  const local = new Map<string, LocalIssue>();
  for (const row of issues) {
    const issueComments = comments.get(row.key) ?? [];
    const issue = {
      id: row.id,
      values: valuesOf(row, await state.textsOf(row)),
      labels: row.labels,
      edges: state.edges.around(row.key, "out").map(toEdge),
      comments: issueComments.map(toComment),
      ownComments: issueComments
        .filter(({ event }) => event === "CommentAdded")
        .map((entry) => ({ id: entry.event_id, ...toComment(entry) })),
    };
    local.set(row.key, { issue, stored: state.records.loaded(row.key), ownEdits: row.own_edits, lease: row.lease });
  }
  return local;
}
