import type { ColumnType, Kysely } from "kysely";
import type { Departure, FlakyCheck } from "../../../libs/contracts/index.js";
import type { Migrations } from "../../../libs/server/sql/migrate.js";
import type { json } from "../../../libs/server/sql/stored-text.js";
import type { CheckRecord } from "../model/decide-base.js";
import type { QueueState } from "../model/queue.js";

type JsonColumn<Value> = ColumnType<Value, ReturnType<typeof json>, ReturnType<typeof json>>;

export interface QueueTables {
  queues: { repository_id: string; branch: string; state: JsonColumn<QueueState>; busy: boolean };
  departures: { repository_id: string; position: number; run_id: string; departure: JsonColumn<Departure> };
  checks: { repository_id: string; tree: string; command: string } & CheckRecord;
  flaky_checks: { repository_id: string; position: number; flaky: JsonColumn<FlakyCheck> };

  /** The git objects of each queued change's candidate. No event contains them, and they go when the change leaves. */
  packs: { repository_id: string; run_id: string; tree: string; base_commit: string; pack: Buffer };
}

export type QueueDatabase = Kysely<QueueTables>;

export const queueMigrations: Migrations = {
  "001-queues": `
    create table queues (
      repository_id text collate "C" not null,
      branch text collate "C" not null,
      state jsonb not null,
      busy boolean not null,
      primary key (repository_id, branch)
    );
    create index queues_busy on queues (repository_id) where busy;

    create table departures (
      repository_id text collate "C" not null,
      position bigint not null,
      run_id text collate "C" not null,
      departure jsonb not null,
      primary key (repository_id, position)
    );
    create index departures_of_run on departures (repository_id, run_id, position);

    create table checks (
      repository_id text collate "C" not null,
      tree text collate "C" not null,
      command text collate "C" not null,
      passed boolean not null,
      checked_at bigint not null,
      flaky boolean not null,
      log text,
      primary key (repository_id, tree, command)
    );

    create table flaky_checks (
      repository_id text collate "C" not null,
      position bigint not null,
      flaky jsonb not null,
      primary key (repository_id, position)
    );

    create table packs (
      repository_id text collate "C" not null,
      run_id text collate "C" not null,
      tree text not null,
      base_commit text not null,
      pack bytea not null,
      primary key (repository_id, run_id)
    );
  `,
};
