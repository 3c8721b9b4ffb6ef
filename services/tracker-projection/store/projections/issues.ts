import { MAX_CLOCK_SKEW_MS } from "../../../../libs/domain/clock-skew.js";
import { withOwnEdits } from "../../model/beads/own-edits.js";
import { evolveIssue, textChanges } from "../../model/issues/evolve.js";
import { RecordRow } from "../../model/rows/issue.js";
import { timeOfMicroseconds } from "../../model/time.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";
import type { GraphChange } from "./graph-change.js";
import { projectId } from "./ids.js";
import { isRenewal, putRenewedIssue } from "./renewals.js";
import { projectWords } from "./words.js";

/** Applies an event to the rows of the issue that it is about. */
export async function projectIssue(state: TrackerState, graph: GraphChange, event: TrackerEvent): Promise<void> {
  const { issueKey, body, position } = event;
  if (!issueKey) return;
  const before = state.node(issueKey);
  const { settings } = await state.repository();
  let after = withOwnEdits(before, evolveIssue(before, event, settings), event);
  if (after === before && body.$case !== "comment_added") return;
  if (isRenewal(event)) return putRenewedIssue(state, before, after, position);
  if (body.$case === "issue_created") {
    const created_at = await creationTime(state, event);
    after = { ...after, created_at, updated_at: created_at };
  }
  graph.update(after);

  const isNew = before.version === 0;
  if (isNew) for (const rows of [state.texts, state.words, state.records]) rows.markAbsent([issueKey]);
  if (isNew && !after.origin) await projectId(state, after.id, position);
  const changes = textChanges(event, before, after);
  if (changes || isNew) state.texts.put({ ...(await state.textsOf(before)), ...changes }, position);
  if (body.$case === "issue_imported") {
    const { record, contested_fields } = body.value;
    await state.records.load([issueKey]);
    state.records.put({ ...new RecordRow(issueKey), record, contested_fields }, position);
  }
  await projectWords(state, event, before, after, changes !== undefined);
}

/**
 * Issues that are created in the same millisecond get one microsecond each, so that sorting by age keeps their order.
 */
async function creationTime(state: TrackerState, { time, position }: TrackerEvent): Promise<string> {
  const repository = await state.repository();
  const [now, next] = [Date.parse(time) * 1000, repository.last_created + 1];
  // If the previous issue was created under a clock that was far ahead, its time must not be carried forward.
  const last_created = next > now + MAX_CLOCK_SKEW_MS * 1000 ? now : Math.max(now, next);
  state.repositories.put({ ...repository, last_created }, position);
  return timeOfMicroseconds(last_created);
}
