import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Event } from "../../../libs/contracts/index.js";
import { keyOf } from "./rows/keys.js";

/** An event, in the terms that the projections use. */
export interface Fact {
  readonly id: string;
  readonly type: string;
  readonly body: EventBody;
  readonly repositoryId: string;
  readonly position: number;
  /** RFC 3339. */
  readonly time: string;
  readonly account: string;
  readonly agent: string;
  /** The issue that it is about. For an edge, that is the one that depends. */
  readonly issueKey: string | undefined;
}

export function factOf({ id, type, body, position, time, actor }: Event, repositoryId: string): Fact {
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
    issueKey: issue_id ? keyOf(repositoryId, issue_id) : undefined,
  };
}
