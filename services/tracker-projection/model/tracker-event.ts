import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Event } from "../../../libs/contracts/index.js";
import { keyOf } from "./rows/keys.js";

/** An event with its envelope flattened, as the evolve functions and projections read it. */
export interface TrackerEvent {
  readonly id: string;
  readonly type: string;
  readonly body: EventBody;
  readonly repositoryId: string;
  readonly position: number;
  /** In RFC 3339 format. */
  readonly time: string;
  readonly account: string;
  readonly agent: string;
  /** The run whose token made the call, if one did. */
  readonly actorRunId?: string | undefined;
  /** The issue that the event is about. For an edge, this is the issue that depends on the other. */
  readonly issueKey: string | undefined;
}

export function toTrackerEvent({ id, type, body, position, time, actor }: Event, repositoryId: string): TrackerEvent {
  if (!body || !time) throw new Error(`this version cannot read the event ${type} at position ${position}`);
  const about: object | undefined = "edge" in body.value ? body.value.edge : body.value;
  const { issue_id }: { issue_id?: string } = about ?? {};
  return {
    id,
    type,
    body,
    repositoryId,
    position,
    time: time.toISOString(),
    account: actor?.account ?? "",
    agent: actor?.label ?? "",
    actorRunId: actor?.run_id,
    issueKey: issue_id ? keyOf(repositoryId, issue_id) : undefined,
  };
}
