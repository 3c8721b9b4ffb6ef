import type { Migrations } from "../../../libs/server/sql/migrate.js";

const versioned = (table: string, columns: string): string => `
  create table ${table} (
    key text collate "C" primary key,
    repository_id text collate "C" not null,
    since bigint not null,
    ${columns}
  );
  create table ${table}_past (like ${table}, until bigint not null);
  create index on ${table}_past (key, until);`;

export const migrations: Migrations = {
  "001-tracker": `
    ${versioned(
      "repositories",
      `settings jsonb not null,
       open integer not null, in_progress integer not null, closed integer not null, ready integer not null,
       last_created bigint not null`,
    )}

    ${versioned("id_counters", "highest text not null")}

    ${versioned(
      "issues",
      `id text collate "C" not null, live boolean not null, version integer not null,
       title text not null, status text not null, category text not null, issue_type text collate "C" not null,
       priority smallint not null, assignee text collate "C" not null, owner text not null, created_by text not null,
       labels text[] collate "C" not null, estimated_minutes text not null, external_ref text not null,
       spec_id text not null, defer_until text not null, created_at text not null, started_at text not null,
       updated_at text not null, closed_at text not null, flags text[] not null, subscribers text[] not null,
       has_criteria boolean not null, match_key text collate "C", lease jsonb, deferring boolean not null,
       own_edits jsonb, far_key text collate "C", far_state jsonb,
       edges_out integer not null, edges_in integer not null, tallies jsonb not null,
       blocked boolean not null, ready boolean not null, claimable boolean not null, impact smallint not null,
       lane smallint not null, rank text collate "C" not null, due_at bigint`,
    )}
    create index issues_on_board on issues (repository_id, lane, rank) where live;
    create index issues_ready on issues (repository_id, rank) where ready;
    create index issues_ready_by_impact on issues (repository_id, impact, rank) where ready;
    create index issues_by_type on issues (repository_id, issue_type) where live;
    create index issues_by_assignee on issues (repository_id, assignee) where live and assignee <> '';
    create index issues_by_label on issues using gin (labels) with (fastupdate = off) where live and labels <> '{}';
    create index issues_by_match_key on issues (match_key) where live and category <> 'closed';
    create index issues_leased on issues (repository_id) where lease is not null;
    create index issues_due on issues (due_at) where due_at is not null;
    create index issues_mirroring on issues (far_key) where far_key is not null;
    create index on issues_past (repository_id, until);

    ${versioned(
      "issue_texts",
      `description text not null, design text not null, acceptance_criteria text not null, notes text not null,
       close_reason text not null, metadata text not null`,
    )}

    ${versioned(
      "issue_words",
      `needle text collate "C" not null, trigrams integer[] not null, words text[] collate "C" not null,
       title_words text[] not null, repeated_words text[] not null, comment_words text[] not null`,
    )}
    -- Every search reads the whole pending list, so it is kept short.
    create index issue_words_by_trigram on issue_words using gin (trigrams) with (gin_pending_list_limit = 256);
    create index issue_words_by_word on issue_words using gin (words) with (gin_pending_list_limit = 256);

    ${versioned(
      "edges",
      `from_key text collate "C" not null, to_key text collate "C" not null, type text not null,
       any_children boolean not null, imported boolean not null, created_at text not null, created_by text not null`,
    )}
    create index on edges (from_key);
    create index on edges (to_key);
    create index on edges_past (from_key);
    create index on edges_past (to_key);

    ${versioned("records", "record text not null, contested_fields text[] not null")}

    ${versioned(
      "memories",
      `slug text not null, live boolean not null, text text not null, revised_position bigint not null,
       revised_at text not null, revised_by text not null, record text not null,
       contested boolean not null, edited boolean not null`,
    )}

    ${versioned("tags", "tag text not null, position bigint not null, created_at text not null, created_by text not null")}

    create table history (
      repository_id text collate "C" not null, position bigint not null, part integer not null,
      issue_key text collate "C" not null, at text collate "C" not null,
      kind text not null, event text not null, event_id text not null, actor text not null, agent text not null,
      summary text not null, text text not null, created_at text not null, echo boolean not null,
      primary key (repository_id, position, part)
    );
    create index history_of_issue on history (issue_key, at, position, part);

    create table stale_mirrors (id bigint generated always as identity primary key, mirror_key text collate "C" not null);

    create table import_parts (
      import_key text collate "C" not null, part integer not null, data bytea not null, staged_at bigint not null,
      primary key (import_key, part)
    );
    alter table import_parts alter data set storage external;
    create table import_records (
      run text collate "C" not null, kind text collate "C" not null, key text collate "C" not null,
      record text not null, size integer not null, live boolean not null, status text not null,
      targets text[] collate "C" not null, awaited text[] collate "C" not null, staged_at bigint not null,
      primary key (run, kind, key)
    );
  `,

  "002-sourced-issues": `
    alter table issues add origin jsonb;
    alter table issues_past add origin jsonb;
    alter table edges add source text not null default '', add expects_target boolean not null default false;
    alter table edges_past add source text not null default '', add expects_target boolean not null default false;
  `,

  "003-fleet": `
    alter table repositories add fleet jsonb;
    alter table repositories_past add fleet jsonb;
    alter table issues add job jsonb;
    alter table issues_past add job jsonb;
    -- An address may be longer than a B-tree's entry.
    create index issues_by_address on issues using hash (external_ref) where origin is not null;

    ${versioned(
      "jobs",
      `job jsonb not null, url text not null, expired_runs integer not null,
       dispatch_mark text not null, done_dispatch text not null,
       listed_as text collate "C", pull_key text collate "C", due_at bigint`,
    )}
    create index jobs_listed on jobs (repository_id, key) where listed_as is not null;
    create index jobs_by_pull on jobs (pull_key) where pull_key is not null;
    create index jobs_due on jobs (due_at) where due_at is not null;

    ${versioned(
      "runs",
      `job_key text collate "C" not null, position bigint not null, outcome text not null, run jsonb not null,
       log text not null, lease_hash text not null, ttl_ms bigint not null, back_off_ms bigint not null,
       revocation text not null, due_at bigint`,
    )}
    create index runs_in_order on runs (repository_id, position);
    create index runs_of_job on runs (job_key, position);
    create index runs_running on runs (repository_id, position) where outcome = 'running';
    create index on runs_past (job_key);

    create table endings (
      key text collate "C" primary key, repository_id text collate "C" not null,
      merged boolean not null, merge_commit text not null
    );
  `,

  "004-verbatim-memories": `
    alter table memories add verbatim boolean not null default false;
    alter table memories_past add verbatim boolean not null default false;
  `,

  "005-run-authors": `
    alter table history add run_id text not null default '';
  `,

  "006-extra-words": `
    alter table issue_words add has_extra_words boolean not null default false;
    alter table issue_words_past add has_extra_words boolean not null default false;
    create table extra_words (
      repository_id text collate "C" not null, issue_key text collate "C" not null, word text collate "C" not null,
      position bigint not null,
      primary key (issue_key, word)
    );
    create index extra_words_by_word on extra_words (repository_id, word);
  `,

  "007-plans": `
    alter table issues add deliver text not null default '', add planned boolean not null default false;
    alter table issues_past add deliver text not null default '', add planned boolean not null default false;
    alter table issue_texts add report text not null default '';
    alter table issue_texts_past add report text not null default '';
    ${versioned(
      "plans",
      `plan jsonb not null, digest text not null, run_id text not null, summary text not null,
       edited_by text not null, created_ids text[] not null`,
    )}
  `,

  "010-last-reachable": `
    create table last_reachable (time bigint not null) with (fillfactor = 50);
    insert into last_reachable
    select coalesce(nullif(max(head_time), 0), (extract(epoch from now()) * 1000)::bigint) from streams;
  `,

  "010-sync-batches": `
    create table sync_batches (key text collate "C" primary key, epoch text not null, number bigint not null);
  `,

  "010-thin-past": `
    alter table issue_texts_past
      alter description drop not null, alter design drop not null, alter acceptance_criteria drop not null,
      alter notes drop not null, alter metadata drop not null;

    alter table issue_words_past alter words drop not null, alter repeated_words drop not null, add word_changes jsonb;
    -- Starts at the next version that has its lists, and undoes the changes since the version that ended at "ended".
    create function past_words(issue text, ended bigint, list text) returns text[] language sql stable as $$
      with whole as (
        select until, case list when 'words' then words else repeated_words end as words from (
          (select until, words, repeated_words from issue_words_past
           where key = issue and until > ended and words is not null order by until limit 1)
          union all
          select null, words, repeated_words from issue_words where key = issue
        ) later order by until limit 1
      ), changes as (
        select word_changes -> list as change from issue_words_past
        where key = issue and until >= ended and until < coalesce((select until from whole), 9223372036854775807)
      )
      select array(
        select unnest(words) collate "C" from whole
        union all select jsonb_array_elements_text(change -> 'lost') collate "C" from changes
        except all select jsonb_array_elements_text(change -> 'gained') collate "C" from changes
      )
    $$;

    create table past_expiries (
      key text collate "C" not null, of_run boolean not null, since bigint not null, until bigint not null,
      ttl_ms bigint not null, expires_at text not null,
      primary key (key, of_run, until)
    );
  `,

  "012-edited-comments": `
    alter table history add until bigint;
  `,
};
