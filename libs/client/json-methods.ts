import type * as Api from "../contracts/index.js";
import type { MethodDefinition, RequestOf, ResponseOf } from "../contracts/service-definition.js";

type Definitions = Extract<(typeof Api)[keyof typeof Api], { fullName: string; methods: object }>;

type UnaryMethods<Service> = Service extends { name: infer Name extends string; methods: infer Methods }
  ? {
      [Key in keyof Methods]: Methods[Key] extends MethodDefinition & { responseStream: false }
        ? { name: `${Name}/${Methods[Key]["name"]}`; definition: Methods[Key] }
        : never;
    }[keyof Methods]
  : never;

type Methods = { [Method in UnaryMethods<Definitions> as Method["name"]]: Method["definition"] };

/** A unary RPC, such as `TrackerService/GetIssue`. */
export type MethodName = keyof Methods;

/** A generated message as the gateway writes it in JSON. An absent message is null, an absent text is left out, and `metadata` is any value. */
export type Json<Message> = Message extends Date | Uint8Array
  ? string
  : Message extends undefined
    ? null
    : Message extends readonly (infer Item)[]
      ? Json<Item>[]
      : Message extends object
        ? {
            [Key in keyof Message as Exclude<Key, "body">]: Key extends "metadata" | "other_keys"
              ? unknown
              : Message[Key] extends string | undefined
                ? Message[Key]
                : Json<Message[Key]>;
          }
        : Message;

/** A generated message as the gateway reads it from JSON. Any field may be left out, and bytes are base64. */
export type JsonInput<Message> = Message extends Date | Uint8Array
  ? string
  : Message extends readonly (infer Item)[]
    ? readonly JsonInput<Item>[]
    : Message extends object
      ? { readonly [Key in keyof Message]?: Key extends "metadata" ? unknown : JsonInput<Message[Key]> }
      : Message;

export type JsonRequest<Name extends MethodName> = JsonInput<RequestOf<Methods[Name]>>;
export type JsonResponse<Name extends MethodName> = Json<ResponseOf<Methods[Name]>>;

type Write = { [Name in MethodName]: "request_id" extends keyof RequestOf<Methods[Name]> ? Name : never }[MethodName];

// Loading the proto descriptors would slow every command's start, so the writes are listed here. The type checks that
// the list is complete.
const WRITES: Readonly<Record<Write, true>> = {
  "AccessService/AddMember": true,
  "AccessService/CreateAccount": true,
  "AccessService/CreateInvitation": true,
  "AccessService/CreateRepository": true,
  "AccessService/CreateToken": true,
  "AccessService/DeleteRepository": true,
  "AccessService/DisableAccount": true,
  "AccessService/EnableAccount": true,
  "AccessService/RemoveMember": true,
  "AccessService/RenameRepository": true,
  "AccessService/RevokeToken": true,
  "AccessService/SetAccountEmail": true,
  "AccessService/SetAdmin": true,
  "AccessService/SetArchived": true,
  "AccessService/SetVisibility": true,
  "CaptureService/CaptureIssue": true,
  "FleetService/AnswerQuestion": true,
  "FleetService/ApproveChange": true,
  "FleetService/EditPlan": true,
  "FleetService/FinishRun": true,
  "FleetService/PauseFleet": true,
  "FleetService/RecordCommit": true,
  "FleetService/ReportRun": true,
  "FleetService/ResumeFleet": true,
  "FleetService/RetryJob": true,
  "FleetService/ReworkChange": true,
  "FleetService/StartRun": true,
  "FleetService/SteerRun": true,
  "FleetService/StopJob": true,
  "FleetService/UpdateFleetLimits": true,
  "ForgeService/OpenPullRequest": true,
  "ForgeService/PostComment": true,
  "ForgeService/PostReview": true,
  "ForgeService/SetCommitStatus": true,
  "MergeQueueService/JoinQueue": true,
  "MergeQueueService/LeaveQueue": true,
  "MergeQueueService/MoveToFront": true,
  "MergeQueueService/RecheckBase": true,
  "MergeQueueService/RecordCheck": true,
  "MergeQueueService/RemoveFromQueue": true,
  "MergeQueueService/ReportCandidate": true,
  "ReviewGateService/GrantRounds": true,
  "ReviewGateService/RequestReview": true,
  "ReviewGateService/SubmitFix": true,
  "ReviewGateService/SubmitReply": true,
  "ReviewGateService/WaiveFindings": true,
  "TrackerService/AddComment": true,
  "TrackerService/EditComment": true,
  "TrackerService/DeleteComment": true,
  "TrackerService/AddEdge": true,
  "TrackerService/ClaimWork": true,
  "TrackerService/CloseIssue": true,
  "TrackerService/CreateIssue": true,
  "TrackerService/CreateIssues": true,
  "TrackerService/CreateTag": true,
  "TrackerService/DeleteIssue": true,
  "TrackerService/Forget": true,
  "TrackerService/ImportIssues": true,
  "TrackerService/ReleaseIssue": true,
  "TrackerService/Remember": true,
  "TrackerService/RemoveEdge": true,
  "TrackerService/RenewLease": true,
  "TrackerService/ReopenIssue": true,
  "TrackerService/SetSubscription": true,
  "TrackerService/UpdateIssue": true,
  "TrackerService/UpdateIssues": true,
  "TrackerService/UpdateSettings": true,
  "TriageService/CancelDispatch": true,
  "TriageService/CaptureInboxItem": true,
  "TriageService/FinishDispatch": true,
  "TriageService/HandInboxItem": true,
  "TriageService/MarkInboxItem": true,
  "TriageService/StartDispatch": true,
  "TriageService/SubmitNotification": true,
  "TriageService/UpdateTriageSettings": true,
};

// The generated types do not include proto options, so a test checks this list against `long_running`.
const LONG_RUNNING: ReadonlySet<MethodName> = new Set<MethodName>([
  "AdminService/Rebuild",
  "AdminService/Redact",
  "AdminService/RedactDeleted",
  "EventService/ListEvents",
  "FleetService/StartRun",
  "FleetService/WatchRun",
  "MergeQueueService/WatchTurn",
  "ReviewGateService/RequestReview",
  "RunsService/ReadTranscript",
  "SourceService/ForgetSource",
  "SourceService/SyncSource",
  "TrackerService/ClaimWork",
  "TrackerService/CreateIssues",
  "TrackerService/ImportIssues",
  "TrackerService/UpdateSettings",
]);

export function takesRequestId(method: MethodName): boolean {
  return Object.hasOwn(WRITES, method);
}

export function isLongRunning(method: MethodName): boolean {
  return LONG_RUNNING.has(method);
}
