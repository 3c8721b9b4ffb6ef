import type { Generated, Kysely } from "kysely";
import type {
  Dispatch,
  InboxItem,
  Thread,
  ThreadText,
  TriagedNotification,
  TriageSettings,
} from "../../../libs/contracts/index.js";
import type { Migrations } from "../../../libs/server/sql/migrate.js";
import { allColumns } from "../../../libs/server/sql/row-statements.js";

/** Times are milliseconds since 1970. */
export interface Row {
  /** From `keyOf`, unless the row says otherwise. */
  readonly key: string;
  readonly repository_id: string;
}

export function keyOf(repositoryId: string, id: string): string {
  return `${repositoryId}/${id}`;
}

export interface SettingsRow extends Row {
  readonly settings: TriageSettings;
}

export interface NotificationRow extends Row {
  readonly position: number;
  readonly verdict: string;
  /** Without the notification's `raw`, which lists have no use for. */
  readonly triaged: TriagedNotification;
  readonly raw: string;
}

export interface ThreadRow extends Row {
  readonly thread: Thread;
  /** Its dispatch in that state, or empty. */
  readonly waiting_id: string;
  readonly running_id: string;
  readonly session: string;
  /** When its dispatches were queued, as far back as the budget looks. */
  readonly queued_at: readonly number[];
  readonly over_budget_at: number;
  /** By a request's reason, the forge's time of its newest withdrawal. */
  readonly withdrawn_at: Readonly<Record<string, string>>;
}

export interface TextRow extends Row {
  readonly thread_key: string;
  readonly position: number;
  readonly digest: string;
  readonly text: ThreadText;
}

export interface DispatchRow extends Row {
  readonly thread_key: string;
  readonly state: string;
  /** Sorts by when it was queued, across repositories. */
  readonly rank: string;
  /** Without `thread` and `session`, which are the thread's to say. */
  readonly dispatch: Dispatch;
}

/** Its key is the item's id. */
export interface ItemRow extends Row {
  readonly account: string;
  readonly state: string;
  readonly rank: string;
  readonly wake_at: number | null;
  readonly item: InboxItem;
}

/** Tries are no events, so a rebuild starts them afresh. */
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

export interface ForgeRow {
  name: string;
  login: string;
  cursor: string;
  poll_at: number;
  /** The forge has asked for no calls until then. */
  paused_until: number;
  failures: number;
  /** 0 while the token works. */
  bad_token_since: number;
  problem: string;
  /** The last thread that was read again unprompted. */
  rechecked_key: string;
}

/** Something on a forge that has changed, and is still to be read. */
export interface PendingRow {
  forge: string;
  key: string;
  repository: string;
  number: number;
  is_pr: boolean;
  /** The feed's entry as JSON, or empty. */
  entry: string;
  /** Read it once more if the first read finds nothing new. */
  look_twice: boolean;
  due_at: number;
  /** Rises when it changes again, so that a read which began before does not settle it. */
  version: Generated<number>;
  failures: Generated<number>;
  problem: Generated<string>;
}

export interface TriageTables extends ViewTables {
  followed_issues: FollowedIssueRow;
  /** What happened before this is no news to anybody. */
  inbox_start: { time: number };
  /** How far each followed stream has been turned into items. A rebuild leaves it, so that nothing is told twice. */
  told_streams: { key: string; position: number };
  forges: ForgeRow;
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
  followed_issues: allColumns<FollowedIssueRow>()(...ROW_COLUMNS, "title", "subscribers"),
  forges: [
    "name",
    "login",
    "cursor",
    "poll_at",
    "paused_until",
    "failures",
    "bad_token_since",
    "problem",
    "rechecked_key",
  ],
  pending_reads: [
    "forge",
    "key",
    "repository",
    "number",
    "is_pr",
    "entry",
    "look_twice",
    "due_at",
    "version",
    "failures",
    "problem",
  ],
} as const;

export type TriageDatabase = Kysely<TriageTables>;

const ROW = `key text collate "C" primary key, repository_id text collate "C" not null`;

export const triageMigrations: Migrations = {
  "001-triage": `
    create table triage_settings (${ROW}, settings jsonb not null);

    create table notifications (
      ${ROW}, position bigint not null, verdict text not null, triaged jsonb not null, raw text not null
    );
    create index notifications_in_order on notifications (repository_id, position);

    create table threads (
      ${ROW},
      thread jsonb not null,
      waiting_id text not null,
      running_id text not null,
      session text not null,
      queued_at jsonb not null,
      over_budget_at bigint not null,
      withdrawn_at jsonb not null
    );
    create index threads_in_hand on threads ((thread->>'forge'), key)
      where thread->>'closed' = 'false' and (waiting_id <> '' or thread @> '{"own": true, "is_pr": true}');

    create table thread_texts (
      ${ROW}, thread_key text collate "C" not null, position bigint not null, digest text not null, text jsonb not null
    );
    create index thread_texts_in_order on thread_texts (thread_key, position);

    create table dispatches (
      ${ROW},
      thread_key text collate "C" not null,
      state text not null,
      rank text collate "C" not null,
      dispatch jsonb not null
    );
    create index dispatches_in_order on dispatches (repository_id, state, rank);

    create table inbox_items (
      ${ROW},
      account text collate "C" not null,
      state text not null,
      rank text collate "C" not null,
      wake_at bigint,
      item jsonb not null
    );
    create index inbox_items_in_order on inbox_items (account, state, rank);
    create index inbox_items_by_waking on inbox_items (wake_at) where wake_at is not null;

    create table pushes (
      ${ROW},
      push_id text not null,
      item_id text collate "C" not null,
      notifier text not null,
      tries integer not null,
      due_at bigint not null,
      problem text not null
    );
    create index pushes_by_time on pushes (due_at);

    create table followed_issues (${ROW}, title text not null, subscribers jsonb not null);
    create table inbox_start (time bigint not null);
    insert into inbox_start values (extract(epoch from now()) * 1000);
    create table told_streams (key text collate "C" primary key, position bigint not null);

    create table forges (
      name text collate "C" primary key,
      login text not null,
      cursor text not null,
      poll_at bigint not null,
      paused_until bigint not null,
      failures integer not null,
      bad_token_since bigint not null,
      problem text not null,
      rechecked_key text not null
    );

    create table watched_repositories (
      forge text collate "C" not null,
      repository text collate "C" not null,
      since bigint not null,
      primary key (forge, repository)
    );

    create table pending_reads (
      forge text collate "C" not null,
      key text collate "C" not null,
      repository text not null,
      number integer not null,
      is_pr boolean not null,
      entry text not null,
      look_twice boolean not null,
      due_at bigint not null,
      version integer not null default 0,
      failures integer not null default 0,
      problem text not null default '',
      primary key (forge, key)
    );
    create index pending_reads_by_time on pending_reads (forge, due_at);
  `,

  "002-runs": `
    update dispatches set dispatch = '{"run_ids": []}'::jsonb || dispatch;
    update inbox_items set item = '{"job_id": "", "run_id": "", "log": ""}'::jsonb || item;
  `,
};
