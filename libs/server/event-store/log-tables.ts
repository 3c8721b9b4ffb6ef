import type { Generated } from "kysely";
import type { Migrations } from "../sql/migrate.js";

/** The tables that every service has. Times are milliseconds since 1970. */
export interface LogTables {
  store: { epoch: string };
  streams: {
    id: string;
    repository: string;
    head: Generated<number>;
    head_time: Generated<number>;
    /** The gateway keeps `repository` and these columns current. See `updateStream`. */
    former_names: Generated<string[]>;
    archived: Generated<boolean>;
    repository_version: Generated<number>;
    /** How many events redactions have rewritten, whose messages are deleted from JetStream. */
    redacted_events: Generated<number>;
  };
  events: { stream_id: string; position: number; time: number; size: number; envelope: Buffer };
  /** The response to each write request, which a retry of that request gets again. */
  requests: { key: string; fingerprint: Buffer; response: Buffer; time: number; stream_id: Generated<string> };
  /** The position up to which this service has handled other services' streams. */
  followed_streams: { follower: string; stream_id: string; position: number };
  /** Each point at which a stream's time was set back: after the event at `position`, from `from_time` to `time`. */
  clock_steps: { stream_id: string; position: number; from_time: number; time: number };
  /** Each stream's last event that is known to have reached JetStream, and its sequence number there. */
  published_streams: { stream_id: string; position: number; sequence: number };
  /** Each time in which a stream took no writes because of the server. An empty `stream_id` stands for all streams. */
  stalls: { stream_id: string; from_time: number; until_time: number };
}

/** The PostgreSQL schema that holds all of a service's tables. */
export function schemaOf(service: string): string {
  return service.replaceAll("-", "_");
}

export const logMigrations: Migrations = {
  "001-log": `
    create table store (epoch text not null);
    insert into store values (left(md5(gen_random_uuid()::text), 12));

    create table streams (
      id text collate "C" primary key,
      repository text not null,
      head bigint not null default 0,
      head_time bigint not null default 0
    ) with (fillfactor = 50);

    create table events (
      stream_id text collate "C" not null,
      position bigint not null,
      time bigint not null,
      size integer not null,
      envelope bytea not null,
      primary key (stream_id, position)
    );

    create table requests (
      key text collate "C" primary key,
      fingerprint bytea not null,
      response bytea not null,
      time bigint not null
    );
    create index requests_by_time on requests (time);

    create table followed_streams (
      follower text collate "C" not null,
      stream_id text collate "C" not null,
      position bigint not null,
      primary key (follower, stream_id)
    );
  `,
  "002-migration-scripts": `
    create table migration_scripts (
      ledger text collate "C" not null,
      name text collate "C" not null,
      script text not null,
      primary key (ledger, name)
    );
  `,
  "003-clock-steps": `
    create table clock_steps (
      stream_id text collate "C" not null,
      position bigint not null,
      from_time bigint not null,
      time bigint not null,
      primary key (stream_id, position)
    );
  `,
  "004-published-streams": `
    create table published_streams (
      stream_id text collate "C" primary key,
      position bigint not null,
      sequence bigint not null
    );
  `,
  "010-stalls": `
    create table stalls (stream_id text collate "C" not null, from_time bigint not null, until_time bigint not null);
    create index on stalls (stream_id, until_time);
  `,
  "011-repository-state": `
    alter table streams
      add former_names text[] not null default '{}',
      add archived boolean not null default false,
      add repository_version bigint not null default 0;
  `,
  "012-redactions": `
    alter table streams add redacted_events bigint not null default 0;
    alter table requests add stream_id text collate "C" not null default '';
  `,
};
