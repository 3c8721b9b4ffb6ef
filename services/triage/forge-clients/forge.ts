import type { DeliverWebhookRequest } from "../../../libs/contracts/internal.js";
import type {
  Check,
  CommitStatus,
  FeedEntry,
  ForgeThread,
  PullThread,
  ReviewVerdict,
  ThreadRef,
} from "../model/forge/thread.js";

export interface Feed {
  readonly entries: readonly FeedEntry[];
  /** Threads that have changed, in a way that may not concern the account. */
  readonly changed?: readonly ThreadRef[];
  /** The cursor to pass to the next read, once these entries have been stored and marked read. */
  readonly cursor: string;
  /** The minimum time that the forge asks Muster to wait before the next read. */
  readonly pauseMs: number;
}

export interface NewPull {
  readonly head: string;
  readonly base: string;
  readonly title: string;
  readonly body: string;
  readonly draft: boolean;
}

export interface NewReview {
  readonly commit: string;
  readonly verdict: ReviewVerdict;
  readonly text: string;
}

/** The results of a forge's CI. */
export interface ForgeChecks {
  /** Returns the checks of the pull request's head. */
  read(thread: PullThread): Promise<Check[]>;
  /** Returns the end of a check's log, or an empty string if it is not a job of the forge's own CI. */
  readLog(thread: PullThread, check: Check): Promise<string>;
  /** Returns the commits that need the head's `muster/review` too, because the forge decides on the merge there. */
  findStatusTargets(thread: PullThread): Promise<string[]>;
}

/** How much of the end of a log is read. */
export const LOG_TAIL_BYTES = 256 * 1024;

/** A commit on which a check has failed. */
export interface CommitRef {
  readonly repository: string;
  readonly commit: string;
}

/** The writes that Muster's account can make on a forge. None of them checks whether it was made before. */
export interface ForgeWrites {
  /** Returns the number of the open pull request from the branch `head`. Pull requests from forks are ignored. */
  findPull(repository: string, head: string): Promise<number | undefined>;
  /** Returns the new pull request's number. */
  openPull(repository: string, pull: NewPull): Promise<number>;
  /** `comment` and `review` return the URL of the post, or an empty string if the forge does not give one. */
  comment(thread: ThreadRef, text: string): Promise<string>;
  review(thread: ThreadRef, review: NewReview): Promise<string>;
  /** Whether setting this status would change nothing. */
  hasStatus(thread: ThreadRef, commit: string, status: CommitStatus): Promise<boolean>;
  setStatus(thread: ThreadRef, commit: string, status: CommitStatus): Promise<void>;
}

/** One account on one forge. A call that fails throws a `ForgeError`. */
export interface Forge {
  /** True if an issue and a pull request can have the same number. */
  readonly numbersOverlap: boolean;
  readonly writes: ForgeWrites;
  readonly checks: ForgeChecks;
  /** Returns the login of the token's account. */
  whoAmI(): Promise<string>;
  /** Reads the feed to its end. The first cursor is empty. */
  readFeed(cursor: string, repositories: readonly string[]): Promise<Feed>;
  /** The forge also marks activity that came after the entry was fetched, so read the thread after this call. */
  markRead(entry: FeedEntry): Promise<void>;
  /** Returns undefined if the thread has been deleted or transferred, and throws if its repository is missing or has moved. */
  readThread(ref: ThreadRef): Promise<ForgeThread | undefined>;
  /** Whether the repository exists and the token can see it. Throws if it has moved. */
  hasRepository(repository: string): Promise<boolean>;
  /** Also returns false if the forge does not reveal the user's permission. */
  canWrite(repository: string, login: string): Promise<boolean>;
  isAuthentic(delivery: DeliverWebhookRequest, secret: string): boolean;
  /** Returns the thread that a webhook's payload is about, if any. */
  threadOfWebhook(payload: unknown): ThreadRef | undefined;
  /** Returns the commit if the payload reports a failed check, and names no thread. */
  failureOfWebhook(payload: unknown): CommitRef | undefined;
}
