import type { Json, JsonResponse, MethodName } from "../../../../libs/client/json-methods.js";
import type * as Api from "../../../../libs/contracts/index.js";
import type { RoleName } from "../../../../libs/domain/access/roles.js";
import type { CaptureOutcome, Category, HistoryKind, Lane } from "../../../../libs/domain/issues/vocabulary.js";
import type { JobState, Outcome } from "../../../../libs/domain/runs/outcomes.js";
import type { InboxKind, InboxNeed, InboxState } from "../../../../libs/domain/triage/states.js";
import type { Grade, ReviewedState } from "../../../../libs/domain/verdicts/gate-state.js";

export type { JsonRequest as ApiRequest } from "../../../../libs/client/json-methods.js";
export type { BurnUpDay, Claim, GraphEdge, IssueFilter, RunnerOutage } from "../../../../libs/contracts/index.js";
export type { Category, Lane, MethodName };

/** The protos declare states as strings. This table lists their values, so that the compiler checks each use. */
type StateFields =
  | [{ category: string }, "category", Category]
  | [{ lane: string }, "lane", Lane]
  | [Api.CaptureIssueResponse, "outcome", CaptureOutcome]
  | [Api.HistoryEntry, "kind", HistoryKind]
  | [Api.Finding, "grade", Grade]
  | [Api.InboxItem, "kind", InboxKind]
  | [Api.InboxItem, "needs", InboxNeed]
  | [Api.InboxItem, "state", InboxState]
  | [Api.Job, "state", JobState]
  | [Api.Repository, "role", RoleName]
  | [Api.Round, "state", ReviewedState]
  | [Api.Run, "outcome", Outcome];

/** The rows of `StateFields` that apply to a message. */
type RowsFor<Message, Row extends StateFields = StateFields> = Row extends unknown
  ? Message extends Json<Row[0]>
    ? Row
    : never
  : never;

type WithStates<Value> = Value extends readonly (infer Item)[]
  ? WithStates<Item>[]
  : Value extends object
    ? {
        [Key in keyof Value]: Key extends RowsFor<Value>[1]
          ? Extract<RowsFor<Value>, [unknown, Key, unknown]>[2]
          : WithStates<Value[Key]>;
      }
    : Value;

type Received<Message> = WithStates<Json<Message>>;

export type ApiResponse<Name extends MethodName> = WithStates<JsonResponse<Name>>;
export type Card = Received<Api.Card>;
export type Acceptance = Received<Api.Acceptance>;
export type Finding = Received<Api.Finding>;
export type GraphNode = Received<Api.GraphNode>;
export type HistoryEntry = Received<Api.HistoryEntry>;
export type InboxItem = Received<Api.InboxItem>;
export type Issue = Received<Api.Issue>;
export type Job = Received<Api.Job>;
export type Memory = Received<Api.Memory>;
export type Milestone = Received<Api.Milestone>;
export type PlannedIssue = Received<Api.PlannedIssue>;
export type Repository = Received<Api.Repository>;
export type Round = Received<Api.Round>;
export type Run = Received<Api.Run>;
export type Statistics = Received<Api.Statistics>;
