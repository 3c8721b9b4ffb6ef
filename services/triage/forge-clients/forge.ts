/** What GitHub, Gitea, Forgejo and GitLab have in common. Times are milliseconds since 1970. */

export interface ThreadRef {
  /** `owner/name`, in lower case. GitLab's may have more parts. */
  readonly repository: string;
  /** 0 for something that is no issue or pull request. */
  readonly number: number;
  readonly isPr: boolean;
}

/** An entry of the account's feed. It says that a thread has changed, and seldom how. */
export interface FeedEntry extends ThreadRef {
  readonly id: string;
  /** The feed's word, in Muster's spelling where there is one. It may be that of much earlier activity. */
  readonly reason: string;
  readonly actor: string;
  readonly title: string;
  readonly url: string;
  readonly time: number;
  readonly unread: boolean;
  /** No thread's history would show it, as with a failed build. */
  readonly standalone: boolean;
  readonly raw: unknown;
}

export interface Feed {
  readonly entries: readonly FeedEntry[];
  /** For the next read, once these entries are stored and marked. */
  readonly cursor: string;
  /** The least pause that the forge asks for. */
  readonly pauseMs: number;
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

/** Something that somebody did on a thread. */
export interface Activity {
  /** Unique in its thread, and the same at every read. */
  readonly id: string;
  readonly kind: ActivityKind;
  readonly actor: string;
  readonly time: number;
  /** Whom an assignment or a review request is for. */
  readonly subject?: string | undefined;
  readonly text?: string | undefined;
  readonly url?: string | undefined;
  readonly raw: unknown;
}

export interface PullRequestState {
  readonly merged: boolean;
  readonly mergeCommit: string;
  readonly headBranch: string;
  readonly headCommit: string;
  /** By which the repository gives the head, also one from a fork. */
  readonly headRef: string;
  readonly baseBranch: string;
  readonly fromFork: boolean;
}

export interface ForgeThread extends ThreadRef {
  readonly title: string;
  readonly url: string;
  readonly author: string;
  readonly labels: readonly string[];
  readonly closed: boolean;
  readonly pull: PullRequestState | undefined;
  /** All of it, oldest first, starting with `opened`. */
  readonly activity: readonly Activity[];
}

export interface Delivery {
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array;
}

export const REVIEW_VERDICTS = ["approve", "request_changes", "comment"] as const;
export const STATUS_STATES = ["pending", "success", "failure"] as const;

export interface NewPull {
  readonly head: string;
  readonly base: string;
  readonly title: string;
  readonly body: string;
}

export interface NewReview {
  readonly commit: string;
  readonly verdict: (typeof REVIEW_VERDICTS)[number];
  readonly text: string;
}

export interface CommitStatus {
  readonly name: string;
  readonly state: (typeof STATUS_STATES)[number];
  readonly description: string;
}

/** What the account can do on a forge. None of these looks whether it has been done before. */
export interface ForgeWrites {
  /** The number of the open pull request from one of the repository's own branches. */
  findPull(repository: string, head: string): Promise<number | undefined>;
  /** Gives its number. */
  openPull(repository: string, pull: NewPull): Promise<number>;
  /** Each of these gives the address of what it has posted, or an empty one if the forge does not say. */
  comment(thread: ThreadRef, text: string): Promise<string>;
  review(thread: ThreadRef, review: NewReview): Promise<string>;
  /** Whether setting this status would change nothing. */
  hasStatus(repository: string, commit: string, status: CommitStatus): Promise<boolean>;
  setStatus(repository: string, commit: string, status: CommitStatus): Promise<void>;
}

/** One account on one forge. A call that fails throws a `ForgeError`. */
export interface Forge {
  /** An issue and a pull request may have the same number. */
  readonly numbersOverlap: boolean;
  readonly writes: ForgeWrites;
  /** The login of the token's account. */
  whoAmI(): Promise<string>;
  /** Reads the feed to its end. The first cursor is empty. */
  readFeed(cursor: string): Promise<Feed>;
  /** This also marks what has happened since the entry was read, so read the thread afterwards. */
  markRead(entry: FeedEntry): Promise<void>;
  /** Undefined for a thread that is gone from a repository that is still there. */
  readThread(ref: ThreadRef): Promise<ForgeThread | undefined>;
  /** Whether it is there, and the token can see it. */
  hasRepository(repository: string): Promise<boolean>;
  /** False also where it cannot be told. */
  canWrite(repository: string, login: string): Promise<boolean>;
  isAuthentic(delivery: Delivery, secret: string): boolean;
  /** The thread that a webhook's payload is about, if any. */
  threadOfWebhook(payload: unknown): ThreadRef | undefined;
}
