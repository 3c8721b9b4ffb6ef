import type { Migrations } from "../../../libs/server/sql/migrate.js";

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

  "003-open-alerts": `
    create index open_alerts on inbox_items (repository_id)
      where state in ('unread', 'read', 'snoozed') and item->>'kind' in ('job', 'review', 'runner');
  `,

  "004-followed-threads": `
    drop index threads_in_hand;
    create index followed_threads on threads ((thread->>'forge'), key) where thread->>'closed' = 'false'
      and (waiting_id <> '' or thread @> '{"own": true, "is_pr": true}' or thread->>'reviewed_commit' is not null);
  `,

  "009-all-alerts": `
    drop index open_alerts;
    create index open_alerts on inbox_items (repository_id)
      where state in ('unread', 'read', 'snoozed')
        and (item->>'kind' in ('job', 'review', 'runner') or item->>'needs' is not null);
  `,
};
