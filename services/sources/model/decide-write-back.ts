import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Event } from "../../../libs/contracts/index.js";
import { type Endpoint, endpointOfIssue, type Status } from "./item.js";
import { type Move, TARGET_CATEGORY } from "./status.js";

export type WriteAction = Move | "comment";

/** An action in Muster that has to be repeated in a source. `event_id` and `correlation_id` are the tracker event's. */
export type Write = Endpoint &
  Readonly<{ action: WriteAction } & Record<"event_id" | "correlation_id" | "author" | "text" | "created_at", string>>;

export interface MoveResult {
  readonly changed: boolean;
  /** The item's status after the move. Absent if the source records the move in another way, such as an assignment. */
  readonly status?: Status;
}

const ACTIONS: Readonly<Record<string, WriteAction>> = {
  issue_claimed: "claim",
  issue_released: "release",
  lease_expired: "release",
  issue_closed: "close",
  issue_reopened: "reopen",
  comment_added: "comment",
};

/** Returns the write that a tracker event calls for, if any. A sync has its own event type, and is not written back. */
export function decideWrite({ id: event_id, correlation_id, body, actor, time }: Event): Write[] {
  const action = body && ACTIONS[body.$case];
  const item = action && "issue_id" in body.value ? endpointOfIssue(body.value.issue_id) : undefined;
  if (!action || !item || !time) return [];
  // An issue that is released to wait for its review is still in progress.
  if (body.$case === "issue_released" && body.value.status === "in_review") return [];
  const [author, text] = [actor?.account ?? "", body.$case === "comment_added" ? body.value.text : ""];
  return [{ ...item, action, event_id, correlation_id, author, text, created_at: time.toISOString() }];
}

/** Records a write that changed the source. On a retry, an item in the target status counts as changed by Muster. */
export function decideWritten(write: Write, { changed, status }: MoveResult, isRetry: boolean): EventBody[] {
  const { source, kind, id, action } = write;
  const isAtTarget = action !== "comment" && (!status || status.category === TARGET_CATEGORY[action]);
  if (!changed && !(isRetry && isAtTarget)) return [];
  return [{ $case: "source_item_written", value: { item: { source, kind, id }, action, status: status?.name ?? "" } }];
}
