import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Actor } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { invalidField, withinLimit } from "../arguments.js";
import type { HistoryRow } from "../rows/history.js";

export type CommentRow = Pick<HistoryRow, "position" | "event" | "actor" | "run_id" | "text" | "created_at">;

const MAX_LISTED = 5;

/** An imported comment only names its author, so it belongs to no account. */
export function isWrittenInMuster({ event }: Pick<HistoryRow, "event">): boolean {
  return event === "CommentAdded" || event === "CommentEdited";
}

/**
 * Finds one of the caller's comments. A run's agent shares its worker's account, and owns only that run's comments.
 *
 * @param comments The issue's comments, oldest first.
 */
export function requireOwnComment(comments: readonly CommentRow[], given: string, actor: Actor): CommentRow {
  const ref = given.trim().toLowerCase();
  const own = comments.filter(
    (row) => isWrittenInMuster(row) && row.actor === actor.account && (!actor.run_id || row.run_id === actor.run_id),
  );
  const hasRef = ({ position }: CommentRow): boolean => String(position) === ref;
  const found = ref === "last" ? own.at(-1) : own.find(hasRef);
  if (found) return found;
  if (comments.some(hasRef))
    throw new Refusal("permission_denied", "Only its author can change that comment: add one of your own instead.");
  if (own.length === 0) throw new Refusal("not_found", "You have no comment on this issue: check the issue's id.");
  const newest = own.slice(-MAX_LISTED).map(({ position, text }) => `${position} for ${quote(text)}`);
  const message = `No comment has the ref ${quote(given)}, which an edit changes: give "last", or ${newest.join(", ")}.`;
  throw new Refusal("not_found", message);
}

export function decideEditComment(issue_id: string, comment: CommentRow, text: string): EventBody[] {
  if (text.trim() === "") throw invalidField("text", "The comment is blank: write something, or delete it instead.");
  if (text === comment.text) return [];
  const { position: comment_position, created_at } = comment;
  return [
    { $case: "comment_edited", value: { issue_id, comment_position, text: withinLimit("comment", text), created_at } },
  ];
}
