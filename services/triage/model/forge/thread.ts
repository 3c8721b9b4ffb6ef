/** Issues and pull requests, in one form for GitHub, Gitea, Forgejo and GitLab. Times are milliseconds since 1970. */
import type { PullRequest } from "../../../../libs/contracts/index.js";

export interface ThreadRef {
  /** `owner/name`, in lower case. On GitLab the owner can be a path of nested groups. */
  readonly repository: string;
  /** 0 if the subject is neither an issue nor a pull request. */
  readonly number: number;
  readonly isPr: boolean;
}

/** An entry in the forge's own notification feed. It says that a thread has changed, but rarely how. */
export interface FeedEntry extends ThreadRef {
  readonly id: string;
  /** The forge's reason, in Muster's spelling if there is one. The reason may belong to much earlier activity. */
  readonly reason: string;
  readonly actor: string;
  readonly title: string;
  readonly url: string;
  readonly time: number;
  readonly unread: boolean;
  /** True if no thread's history shows what the entry reports, such as a failed build. */
  readonly standalone: boolean;
  readonly raw: unknown;
}

export type ActivityKind =
  | "opened"
  | "commented"
  | "reviewed"
  | "approved"
  | "assigned"
  | "unassigned"
  | "review_requested"
  | "review_request_removed"
  | "team_review_requested";

/** One action by a user on a thread. */
export interface Activity {
  /** Unique in its thread, and the same at every read. */
  readonly id: string;
  readonly kind: ActivityKind;
  readonly actor: string;
  readonly time: number;
  /** The login that an assignment or a review request is addressed to. */
  readonly subject?: string | undefined;
  readonly text?: string | undefined;
  readonly url?: string | undefined;
  readonly raw: unknown;
}

export interface ForgeThread extends ThreadRef {
  readonly title: string;
  readonly url: string;
  readonly author: string;
  readonly labels: readonly string[];
  readonly closed: boolean;
  readonly pull: PullRequest | undefined;
  /** Set if a pull request cannot be merged with its base. `maybe` if the forge says the same while it is finding out. */
  readonly conflict?: "yes" | "maybe" | undefined;
  /** The thread's whole history, oldest first, starting with `opened`. */
  readonly activity: readonly Activity[];
}

export const REVIEW_VERDICTS = ["approve", "request_changes", "comment"] as const;

export type ReviewVerdict = (typeof REVIEW_VERDICTS)[number];

export type PullThread = ForgeThread & { readonly pull: PullRequest };

export const REVIEW_STATUS = "muster/review";

export const STATUS_STATES = ["pending", "success", "failure"] as const;

export interface CommitStatus {
  readonly name: string;
  readonly state: (typeof STATUS_STATES)[number];
  readonly description: string;
}

/** The newest result of a CI job or a commit status. One that was cancelled, skipped or allowed to fail is `pending`. */
export interface Check extends CommitStatus {
  readonly url: string;
  readonly time: number;
  /** The id under which the forge may have a log. */
  readonly jobId?: number | undefined;
}
