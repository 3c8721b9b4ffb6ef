import { type Generated, type Kysely, sql } from "kysely";
import type { ThreadText, TriagedNotification, TriageSettings } from "../../../libs/contracts/index.js";
import type { DispatchState, InboxState } from "../../../libs/domain/triage/states.js";
import { allColumns } from "../../../libs/server/sql/row-statements.js";
import type { StoredItem } from "../model/decide-inbox.js";
import type { StoredDispatch, ThreadState } from "../model/evolve.js";

/** Times are milliseconds since 1970. */
export interface Row {
  /** Built with `keyOf`, except in `inbox_items`. */
  readonly key: string;
  readonly repository_id: string;
}

export function keyOf(repositoryId: string, id: string): string {
  return `${repositoryId}/${id}`;
}

interface SettingsRow extends Row {
  readonly settings: TriageSettings;
}

interface NotificationRow extends Row {
  readonly position: number;
  readonly verdict: string;
  /** The notification's `raw` is empty here, because lists do not need it. */
  readonly triaged: TriagedNotification;
  readonly raw: string;
}

export type ThreadRow = Row & ThreadState;

/** Selects the open threads that have a waiting dispatch, or are pull requests that Muster opened or reviewed. It has an index. */
export const IS_FOLLOWED = sql<boolean>`thread->>'closed' = 'false'
  and (waiting_id <> '' or thread @> '{"own": true, "is_pr": true}' or thread->>'reviewed_commit' is not null)`;

interface TextRow extends Row {
  readonly thread_key: string;
  readonly position: number;
  readonly digest: string;
  readonly text: ThreadText;
}

export interface DispatchRow extends Row {
  readonly thread_key: string;
  readonly state: DispatchState;
  /** Sorts dispatches by the time they were queued, across repositories. */
  readonly rank: string;
  readonly dispatch: StoredDispatch;
}

/** The key is the item's id. */
interface ItemRow extends Row {
  readonly account: string;
  readonly state: InboxState;
  readonly rank: string;
  readonly wake_at: number | null;
  readonly item: StoredItem;
}

/** A push that is still to be sent. Attempts are not events, so a rebuild resets `tries`. */
export interface PushRow extends Row {
  readonly push_id: string;
  readonly item_id: string;
  readonly notifier: string;
  readonly tries: number;
  readonly due_at: number;
  readonly problem: string;
}

/** The views of triage's own events. */
export interface ViewTables {
  triage_settings: SettingsRow;
  notifications: NotificationRow;
  threads: ThreadRow;
  thread_texts: TextRow;
  dispatches: DispatchRow;
  inbox_items: ItemRow;
  pushes: PushRow;
}

/** A view of the tracker's events. */
export interface FollowedIssueRow extends Row {
  readonly title: string;
  readonly subscribers: readonly string[];
}

export interface ForgeState {
  login: string;
  cursor: string;
  poll_at: number;
  /** The forge's rate limit allows no calls until this time. */
  paused_until: number;
  failures: number;
  /** 0 while the token works. */
  bad_token_since: number;
  problem: string;
  /** The key of the last thread that was read again without a webhook or a feed entry. */
  rechecked_key: string;
}

/** A thread or feed entry that has changed on a forge, and has not been read yet. */
export interface PendingRow {
  forge: string;
  key: string;
  repository: string;
  number: number;
  is_pr: boolean;
  /** The feed's entry as JSON, or empty. */
  entry: string;
  /** True if the thread is to be read a second time when the first read finds nothing new. */
  look_twice: boolean;
  due_at: number;
  /** Incremented at each further change, so that a read that began earlier does not delete the row. */
  version: Generated<number>;
  failures: Generated<number>;
  problem: Generated<string>;
}

export interface TriageTables extends ViewTables {
  followed_issues: FollowedIssueRow;
  /** The time at which the inbox was created. Earlier events produce no items. */
  inbox_start: { time: number };
  /** The last position of each followed stream that produced items. A rebuild keeps it, so no item is added twice. */
  told_streams: { key: string; position: number };
  forges: ForgeState & { name: string };
  watched_repositories: { forge: string; repository: string; since: number };
  pending_reads: PendingRow;
}

const ROW_COLUMNS = ["key", "repository_id"] as const;

export const COLUMNS = {
  triage_settings: allColumns<SettingsRow>()(...ROW_COLUMNS, "settings"),
  notifications: allColumns<NotificationRow>()(...ROW_COLUMNS, "position", "verdict", "triaged", "raw"),
  threads: allColumns<ThreadRow>()(
    ...ROW_COLUMNS,
    "thread",
    "waiting_id",
    "running_id",
    "session",
    "queued_at",
    "over_budget_at",
    "withdrawn_at",
  ),
  thread_texts: allColumns<TextRow>()(...ROW_COLUMNS, "thread_key", "position", "digest", "text"),
  dispatches: allColumns<DispatchRow>()(...ROW_COLUMNS, "thread_key", "state", "rank", "dispatch"),
  inbox_items: allColumns<ItemRow>()(...ROW_COLUMNS, "account", "state", "rank", "wake_at", "item"),
  pushes: allColumns<PushRow>()(...ROW_COLUMNS, "push_id", "item_id", "notifier", "tries", "due_at", "problem"),
} satisfies Record<keyof ViewTables, unknown>;

export const VIEW_TABLES = Object.keys(COLUMNS) as (keyof ViewTables)[];

export const FOLLOWED_ISSUE_COLUMNS = allColumns<FollowedIssueRow>()(...ROW_COLUMNS, "title", "subscribers");

export type TriageDatabase = Kysely<TriageTables>;
