import type { Comment } from "../../../../libs/contracts/index.js";
import type { Held } from "../../model/beads/merge.js";
import { valuesOf } from "../../model/beads/record.js";
import { toEdge } from "../../model/edges/decide.js";
import type { HistoryRow } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";
import { commentsOf } from "../history/queries.js";

/** All that Muster has under these keys, in a few queries. */
export async function loadHeld(state: TrackerState, keys: readonly string[]): Promise<Map<string, Held>> {
  await state.issues.load(keys);
  const issues = keys.map((key) => state.node(key)).filter(({ version }) => version > 0);
  const existing = issues.map(({ key }) => key);
  await state.texts.load(existing);
  await state.records.load(existing);
  await state.edges.loadAround(issues, "out");
  const comments = new Map<string, HistoryRow[]>(existing.map((key) => [key, []]));
  for (const comment of await commentsOf(state, existing)) comments.get(comment.issue_key)?.push(comment);

  const held = new Map<string, Held>();
  for (const row of issues) {
    const thread = comments.get(row.key) ?? [];
    const issue = {
      id: row.id,
      values: valuesOf(row, await state.textsOf(row)),
      labels: row.labels,
      edges: state.edges.around(row.key, "out").map(toEdge),
      comments: thread.map(toComment),
      ownComments: thread
        .filter(({ event }) => event === "CommentAdded")
        .map((entry) => ({ id: entry.event_id, ...toComment(entry) })),
    };
    held.set(row.key, { issue, stored: state.records.loaded(row.key), ownEdits: row.own_edits });
  }
  return held;
}

function toComment({ actor, text, created_at }: HistoryRow): Comment {
  return { author: actor, text, created_at };
}
