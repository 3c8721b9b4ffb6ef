import { isDeepStrictEqual } from "node:util";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { FarEndState } from "../../../../libs/contracts/index.js";
import type { IssueRow } from "../rows/issue.js";
import { signalsOf } from "./ready.js";

/** The part of an issue's state that is copied to its mirrors in other repositories. */
export function farStateOf(issue: IssueRow): FarEndState {
  const { live, title, status, category } = issue;
  const { blocked, deferred, hasActiveChild: has_active_child, hasClosedChild: has_closed_child } = signalsOf(issue);
  return { live, title, status, category, blocked, deferred, has_active_child, has_closed_child };
}

/** Updates a mirror if it differs from `far`, the real issue as read at `farPosition` of that issue's own log. */
export function decideMirror(mirror: IssueRow, far: IssueRow, farPosition: number): EventBody[] {
  const state = farStateOf(far);
  if (isDeepStrictEqual(mirror.far_state, state)) return [];
  const value = { far_repository_id: far.repository_id, far_issue_id: far.id, far_position: farPosition, state };
  return [{ $case: "far_end_changed", value }];
}
