import { isDeepStrictEqual } from "node:util";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { FarEndState } from "../../../../libs/contracts/index.js";
import type { IssueRow } from "../../store/tables.js";
import { signalsOf } from "./signals.js";

/** What other repositories mirror of an issue. */
export function farStateOf(issue: IssueRow): FarEndState {
  const { live, title, status, category } = issue;
  const { blocked, deferred, hasActiveChild, hasClosedChild } = signalsOf(issue);
  return {
    live,
    title,
    status,
    category,
    blocked,
    deferred,
    has_active_child: hasActiveChild,
    has_closed_child: hasClosedChild,
  };
}

/** Brings a mirror up to date with the issue that it stands for, as read at `farPosition` of that issue's stream. */
export function decideMirror(mirror: IssueRow, far: IssueRow, farPosition: number): EventBody[] {
  const state = farStateOf(far);
  if (isDeepStrictEqual(mirror.far_state, state)) return [];
  const value = { far_repository_id: far.repository_id, far_issue_id: far.id, far_position: farPosition, state };
  return [{ $case: "far_end_changed", value }];
}
