import { DeleteCommentResponse, EditCommentResponse } from "../../../../libs/contracts/index.js";
import { decideEditComment, requireOwnComment } from "../../model/issues/decide-comment.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";
import { commentsOf } from "../history/queries.js";
import { issueCommand } from "./commands.js";

export function commentHandlers(store: TrackerStore): TrackerHandlers<"editComment" | "deleteComment"> {
  return {
    editComment: ({ id, comment_ref, text }, call) =>
      issueCommand(store, call, EditCommentResponse, { id }, async (session, issue) => {
        const before = requireOwnComment(await commentsOf(session.view, [issue.key]), comment_ref, call.actor);
        const events = decideEditComment(issue.id, before, text);
        await session.append(...events);
        return {
          issue_id: issue.id,
          comment: { author: before.actor, text, created_at: before.created_at, run_id: call.actor.run_id },
          comment_ref: String(events.length > 0 ? session.position : before.position),
        };
      }),

    deleteComment: ({ id, comment_ref }, call) =>
      issueCommand(store, call, DeleteCommentResponse, { id }, async ({ view, append }, issue) => {
        const { position } = requireOwnComment(await commentsOf(view, [issue.key]), comment_ref, call.actor);
        await append({ $case: "comment_deleted", value: { issue_id: issue.id, comment_position: position } });
        return { issue_id: issue.id };
      }),
  };
}
