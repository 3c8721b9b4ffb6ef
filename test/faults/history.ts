import type { Event } from "../../libs/contracts/index.js";
import type { Json } from "../support/call.js";

/** Stands for a method, in a forge's delivery. */
export const WEBHOOK = "Forge/Webhook";

export const READ = "TrackerService/GetIssue";

/** One call of a client, with all its attempts. */
export interface Operation {
  /** Such as `TrackerService/CreateIssue`. */
  readonly method: string;
  readonly request: Json;
  readonly attempts: number;
  /** When the first attempt began, and when the last ended. All processes of a run share one clock. */
  readonly sentAt: number;
  readonly endedAt: number;
  /** With neither of these two, the client never learnt the outcome. */
  readonly answer?: Json;
  readonly refusal?: { readonly reason: string; readonly message: string };
}

/** A heartbeat that went to every gateway, whatever became of it. */
export interface Heartbeat {
  readonly lease: string;
  readonly sentAt: number;
}

/** A worker's commit on the remote's main. */
export interface Commit {
  readonly hash: string;
  /** As `owner/name#id`. */
  readonly issue: string;
  /** Whether its tree passes the project's check. */
  readonly passes: boolean;
}

export type Delivery = Pick<Event, "id" | "stream" | "position">;

/** An issue as the API gives it at the end. */
export interface FinalIssue {
  readonly title: string;
  readonly closed: boolean;
  readonly comments: readonly string[];
  readonly labels?: readonly string[];
}

/** The rows of each view, as text. */
export type ViewRows = Readonly<Record<string, readonly string[]>>;

/** All that a run has recorded. */
export interface History {
  readonly operations: readonly Operation[];
  readonly heartbeats?: readonly Heartbeat[];
  /** The times in which the tracker, by its own record, took no heartbeats. */
  readonly stalls?: readonly { readonly from: number; readonly until: number }[];
  /** The repository in which real workers ran, as `owner/name`, and what they landed. */
  readonly fleet?: { readonly repository: string; readonly commits: readonly Commit[] };
  /** Every service's events as PostgreSQL holds them at the end, each stream in order. */
  readonly log: readonly Event[];
  /** What the subscriber got. Whenever JetStream had lost something, it read from the start, into a new list. */
  readonly readings: readonly (readonly Delivery[])[];
  /** By `owner/name#id`. */
  readonly issues: ReadonlyMap<string, FinalIssue>;
  /** The lines of each sourced issue's file, by the same name. */
  readonly files: ReadonlyMap<string, readonly string[]>;
  /** What the API gives of verdicts and notifications at the end, as effects. */
  readonly shown: readonly string[];
  readonly views: {
    readonly live: ViewRows;
    readonly rebuilt: ViewRows;
    /** The streams that got events while those two were read. A run that has come to rest has none. */
    readonly grownStreams?: readonly string[];
  };
  readonly crashes: readonly string[];
}

export interface Violation {
  readonly kind:
    | "lost write"
    | "applied twice"
    | "refused but applied"
    | "stale read"
    | "two holders"
    | "lease lost"
    | "not ready"
    | "cycle"
    | "bad landing"
    | "gap in the log"
    | "undelivered"
    | "out of order"
    | "unknown event"
    | "stale far end"
    | "view differs"
    | "bad answer"
    | "crash";
  readonly detail: string;
}

export function repositoryOf({ request }: Operation): string {
  return `${request.owner}/${request.name}`;
}

export function describeOperation({ method, request }: Operation): string {
  return `${method} ${request.request_id ?? request.import_id ?? request.text ?? request.id}`;
}

export function describeEvent({ stream, position }: Delivery): string {
  return `${stream}:${position}`;
}

export function finalIssue({ title, status, labels, comments = [] }: Json): FinalIssue {
  return { title, closed: status === "closed", labels, comments: comments.map(({ text }: Json) => text) };
}

/** The issues that the log has deleted, as `owner/name#id`. */
export function deletedIn(log: readonly Event[]): Set<string> {
  return new Set(
    log.flatMap(({ repository, body }) =>
      body?.$case === "issue_deleted" ? `${repository}#${body.value.issue_id}` : [],
    ),
  );
}
