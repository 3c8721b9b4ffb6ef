import { sql } from "kysely";
import { wordsOf } from "../../../../libs/common/text/words.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";
import { projectWords } from "./words.js";

/** Takes an edited or deleted comment's old text out of the history and the search index. */
export async function projectCommentChange(state: TrackerState, event: TrackerEvent): Promise<void> {
  const { body, issueKey, position } = event;
  if (!issueKey || (body.$case !== "comment_edited" && body.$case !== "comment_deleted")) return;
  const ofIssue = sql<boolean>`issue_key = ${issueKey} and kind = 'comment' and until is null`;
  const replaced = state.trx.updateTable("history").where(ofIssue).where("position", "=", body.value.comment_position);
  await replaced.set({ until: position }).execute();

  const others = await state.trx.selectFrom("history").select("text").where(ofIssue).execute();
  const texts = body.$case === "comment_edited" ? [...others, body.value] : others;
  const kept = new Set(texts.flatMap(({ text }) => wordsOf(text)));
  await sql`delete from extra_words where issue_key = ${issueKey} and word <> all(${[...kept]})`.execute(state.trx);
  const stored = await state.words.get(issueKey);
  if (stored?.comment_words.some((word) => !kept.has(word)))
    state.words.put({ ...stored, comment_words: stored.comment_words.filter((word) => kept.has(word)) }, position);
  const issue = state.node(issueKey);
  await projectWords(state, event, issue, issue, true);
}
