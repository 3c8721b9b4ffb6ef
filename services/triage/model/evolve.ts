import type { EventBody } from "../../../libs/contracts/event-body.js";
import { Dispatch, type DispatchCause, type Thread } from "../../../libs/contracts/index.js";
import type { DispatchState } from "../../../libs/domain/triage/states.js";
import { BUDGET_WINDOW_MS } from "./decide-verdict.js";

/** A dispatch without `thread` and `session`, which are stored with its thread. */
export type StoredDispatch = Dispatch & { readonly state: DispatchState };

export interface ThreadState {
  /** The thread's id, prefixed with its repository's. */
  readonly key: string;
  readonly thread: Thread;
  /** The ids of the thread's waiting and running dispatches. Each is empty if there is none. */
  readonly waiting_id: string;
  readonly running_id: string;
  readonly session: string;
  /** The times at which the thread's dispatches were queued, within the budget's window. */
  readonly queued_at: readonly number[];
  readonly over_budget_at: number;
  /** Maps a request's reason to the forge's timestamp of its latest withdrawal. */
  readonly withdrawn_at: Readonly<Record<string, string>>;
}

/** An event's body, with its time in RFC 3339 and the account that caused it. */
export type TriageEvent = Readonly<{ body: EventBody; time: string; account: string }>;

export function newThread(key: string, thread: Thread): ThreadState {
  const noDispatches = { waiting_id: "", running_id: "", session: "", queued_at: [] };
  return { key, thread, ...noDispatches, over_budget_at: 0, withdrawn_at: {} };
}

export function newDispatch(id: string, repository: string, queued_at: string): StoredDispatch {
  return { ...Dispatch.fromPartial({ id, queued_at, repository }), state: "waiting" };
}

export function evolveDispatch(dispatch: StoredDispatch, { body, time, account }: TriageEvent): StoredDispatch {
  const withCauses = (causes: DispatchCause[]): StoredDispatch => ({
    ...dispatch,
    causes,
    role: causes.at(-1)?.role ?? "",
  });
  switch (body.$case) {
    case "dispatch_queued":
    case "dispatch_joined": {
      const { cause } = body.value;
      if (!cause) return dispatch;
      const earlier = dispatch.causes.find(({ reason }) => reason === cause.reason);
      const newest = earlier && earlier.timestamp > cause.timestamp ? earlier : cause;
      const causes = [
        ...dispatch.causes.filter((other) => other !== earlier),
        { ...newest, count: cause.count + (earlier?.count ?? 0) },
      ];
      return withCauses(causes.sort((a, b) => Date.parse(a.timestamp) - Date.parse(b.timestamp)));
    }
    case "dispatch_cause_withdrawn":
      return withCauses(dispatch.causes.filter(({ reason }) => reason !== body.value.reason));
    case "dispatch_started": {
      const run_ids = body.value.run_id ? [...dispatch.run_ids, body.value.run_id] : dispatch.run_ids;
      const started_by_hand = body.value.run_id ? undefined : true;
      return { ...dispatch, state: "running", started_at: time, started_by: account, started_by_hand, run_ids };
    }
    case "dispatch_returned":
      return { ...dispatch, state: "waiting", started_at: "", started_by: "" };
    case "dispatch_finished": {
      const { outcome, summary } = body.value;
      return { ...dispatch, state: "finished", ended_at: time, outcome, summary };
    }
    case "dispatch_cancelled":
      return { ...dispatch, state: "cancelled", ended_at: time, summary: body.value.reason };
    default:
      return dispatch;
  }
}

/** Applies a dispatch's event to its thread. The dispatch is passed as it is after the event. */
export function evolveThread(
  row: ThreadState,
  { id, state }: StoredDispatch,
  { body, time }: TriageEvent,
): ThreadState {
  const idInState = (wanted: DispatchState, before: string): string =>
    state === wanted ? id : before === id ? "" : before;
  const now = Date.parse(time);
  return {
    ...row,
    waiting_id: idInState("waiting", row.waiting_id),
    running_id: idInState("running", row.running_id),
    session: (body.$case === "dispatch_finished" && body.value.session) || row.session,
    queued_at:
      body.$case === "dispatch_queued"
        ? [...row.queued_at.filter((at) => at > now - BUDGET_WINDOW_MS), now]
        : row.queued_at,
  };
}
