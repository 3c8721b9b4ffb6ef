import type { Migrations } from "../../libs/server/sql/migrate.js";

/** The duplicate index. Times are milliseconds since 1970. */
export interface CaptureTables {
  /** Totals over a repository's issues that are not deleted. */
  indexed_repositories: {
    repository_id: string;
    issues: number;
    title_length: number;
    body_length: number;
    newest_created_at: number;
    last_number: number;
  };
  /** A deleted issue keeps its row, since an import can bring it back without repeating its text. */
  indexed_issues: {
    repository_id: string;
    /** A small integer that identifies the issue in postings. */
    number: number;
    id: string;
    title: string;
    status: string;
    created_at: number;
    deleted: boolean;
    title_terms: Buffer;
    body_terms: Buffer;
  };
  posting_segments: { repository_id: string; segment: number; bytes: number };
  posting_pages: { repository_id: string; segment: number; first_term: number; last_term: number; entries: Buffer };
}

export const captureMigrations: Migrations = {
  "001-duplicate-index": `
    create table indexed_repositories (
      repository_id text collate "C" primary key,
      issues integer not null,
      title_length bigint not null,
      body_length bigint not null,
      newest_created_at bigint not null,
      last_number integer not null
    ) with (fillfactor = 50);

    create table indexed_issues (
      repository_id text collate "C" not null,
      number integer not null,
      id text collate "C" not null,
      title text not null,
      status text not null,
      created_at bigint not null,
      deleted boolean not null,
      title_terms bytea not null,
      body_terms bytea not null,
      primary key (repository_id, number),
      unique (id, repository_id)
    );

    create table posting_segments (
      repository_id text collate "C" not null,
      segment integer not null,
      bytes bigint not null,
      primary key (repository_id, segment)
    );

    create table posting_pages (
      repository_id text collate "C" not null,
      segment integer not null,
      first_term integer not null,
      last_term integer not null,
      entries bytea not null,
      primary key (repository_id, segment, last_term)
    );
    -- Uncompressed, so that the start of a long list can be read without the rest.
    alter table posting_pages alter entries set storage external;
  `,
};
