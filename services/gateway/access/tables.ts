import type { Kysely } from "kysely";
import type { Migrations } from "../../../libs/server/sql/migrate.js";

/** Times are in RFC 3339, and empty when unset. A `name_key` is the result of `nameKey`. */
export interface AccountRow {
  readonly name_key: string;
  readonly name: string;
  readonly kind: string;
  readonly admin: boolean;
  readonly created_at: string;
  readonly disabled_at: string;
  /** The position at which the account was last disabled, or 0. It voids the invitations from before. */
  readonly disabled_position: number;
  /** In lower case. */
  readonly email: string;
  /** The result of `identityKey`, once the account has used single sign-on. */
  readonly identity: string;
}

export interface TokenRow {
  readonly id: string;
  /** The position of the event that created the token. */
  readonly position: number;
  readonly account: string;
  readonly note: string;
  readonly created_at: string;
  readonly expires_at: string;
  readonly revoked_at: string;
  /** Empty unless the token is narrowed to these repositories. */
  readonly repository_ids: string[];
  /** Empty unless the token is narrowed to this role. */
  readonly role: string;
  /** Empty unless the token is bound to this run, in the token's one repository. */
  readonly run_id: string;
}

export interface RepositoryRow {
  readonly id: string;
  readonly name_key: string;
  readonly full_name: string;
  readonly prefix: string;
  readonly public: boolean;
  /** The name before each rename, oldest first. After a rename back, the current name is among them. */
  readonly former_names: string[];
  readonly archived: boolean;
  /** A deleted repository keeps its row, but no name leads to it. */
  readonly deleted: boolean;
}

export const ACCOUNT_COLUMNS = [
  "name_key",
  "name",
  "kind",
  "admin",
  "created_at",
  "disabled_at",
  "disabled_position",
  "email",
  "identity",
] as const;
export const TOKEN_COLUMNS = [
  "id",
  "position",
  "account",
  "note",
  "created_at",
  "expires_at",
  "revoked_at",
  "repository_ids",
  "role",
  "run_id",
] as const;
export const REPOSITORY_COLUMNS = [
  "id",
  "name_key",
  "full_name",
  "prefix",
  "public",
  "former_names",
  "archived",
  "deleted",
] as const;
export const MEMBER_COLUMNS = ["repository_id", "name_key", "account", "role"] as const;

export interface AccessTables {
  accounts: AccountRow;
  tokens: TokenRow;
  repositories: RepositoryRow & { former_keys: string[] };
  /** The repositories whose state at this position some service has yet to be told. */
  changed_repositories: { id: string; position: number };
  members: { repository_id: string; name_key: string; account: string; role: string };
  /** Not a view: no event holds a hash, so a rebuild leaves this table alone. */
  token_hashes: { hash: Buffer; token_id: string };
}

export type AccessDatabase = Kysely<AccessTables>;

export const accessMigrations: Migrations = {
  "001-access": `
    create table accounts (
      name_key text collate "C" primary key,
      name text collate "C" not null unique,
      kind text not null,
      admin boolean not null,
      created_at text not null
    );

    create table tokens (
      id text collate "C" primary key,
      position bigint not null unique,
      account text collate "C" not null,
      note text not null,
      created_at text not null,
      expires_at text not null,
      revoked_at text not null,
      repository_ids text[] not null,
      role text not null
    );
    create index tokens_by_account on tokens (account, position);

    create table repositories (
      id text collate "C" primary key,
      name_key text collate "C" not null unique,
      full_name text not null,
      prefix text not null,
      public boolean not null
    );
    create index public_repositories on repositories (id) where public;

    create table members (
      repository_id text collate "C" not null,
      name_key text collate "C" not null,
      account text not null,
      role text not null,
      primary key (repository_id, name_key)
    );
    create index members_by_account on members (name_key);

    create table token_hashes (hash bytea primary key, token_id text collate "C" not null);
  `,
  "003-run-tokens": `
    alter table tokens add run_id text not null default '';
  `,
  "011-people": `
    alter table accounts
      add disabled_at text not null default '',
      add disabled_position bigint not null default 0,
      add email text collate "C" not null default '',
      add identity text collate "C" not null default '';
    create index on accounts (email);
    create index on accounts (identity);

    -- A rebuild passes through a deleted repository's names, which another repository may have taken since.
    alter table repositories
      drop constraint repositories_name_key_key,
      add unique (name_key) deferrable initially deferred,
      add former_names text[] not null default '{}',
      add former_keys text[] collate "C" not null default '{}',
      add archived boolean not null default false,
      add deleted boolean not null default false;
    create index on repositories using gin (former_keys);
    create index deleted_repositories on repositories (id) where deleted;
    create table changed_repositories (id text collate "C" primary key, position bigint not null);
  `,
};
