import type { ColumnType, Kysely } from "kysely";
import type { Migrations } from "../../../libs/server/sql/migrate.js";
import type { json } from "../../../libs/server/sql/stored-text.js";
import type { Change } from "../model/change.js";
import type { TaskProgress } from "../model/task.js";

type JsonColumn<Value> = ColumnType<Value, ReturnType<typeof json>, ReturnType<typeof json>>;

export interface ReviewTables {
  changes: { repository_id: string; name: string; state: JsonColumn<Change> };
  /** The column `verdict` holds the encoded protobuf message. */
  verdicts: { repository_id: string; digest: string; attestation: string; verdict: Buffer };
  /** For each content that was reviewed against an issue, the digest of the newest such verdict. */
  task_digests: { repository_id: string; content_digest: string; digest: string };
  /** The account that first submitted each digest. */
  authors: { repository_id: string; digest: string; account: string };

  /** Model calls in progress. Only a finished call is an event, so this table is not a view. */
  tasks: {
    repository_id: string;
    subject: string;
    id: string;
    account: string;
    request_id: string;
    held_until: number;
    progress: JsonColumn<TaskProgress>;
  };
  /** One row of PKCS #8 keys. No event contains them, so a rebuild leaves this table alone. */
  signing_key: { id: number; private_key: Buffer; next_private_key: Buffer | null };
}

export type ReviewDatabase = Kysely<ReviewTables>;

export const reviewMigrations: Migrations = {
  "001-reviews": `
    create table changes (
      repository_id text collate "C" not null,
      name text collate "C" not null,
      state jsonb not null,
      primary key (repository_id, name)
    );

    create table verdicts (
      repository_id text collate "C" not null,
      digest text collate "C" not null,
      attestation text collate "C" not null,
      verdict bytea not null,
      primary key (repository_id, digest, attestation)
    );

    create table authors (
      repository_id text collate "C" not null,
      digest text collate "C" not null,
      account text not null,
      primary key (repository_id, digest)
    );

    create table tasks (
      repository_id text collate "C" not null,
      subject text collate "C" not null,
      id text collate "C" not null unique,
      account text not null,
      request_id text not null,
      held_until bigint not null,
      progress jsonb not null,
      primary key (repository_id, subject)
    );

    create table signing_key (
      id integer primary key check (id = 1),
      private_key bytea not null
    );
  `,
  "002-next-key": "alter table signing_key add next_private_key bytea;",
  "003-task-digests": `
    create table task_digests (
      repository_id text collate "C" not null,
      content_digest text collate "C" not null,
      digest text collate "C" not null,
      primary key (repository_id, content_digest)
    );
  `,
};
