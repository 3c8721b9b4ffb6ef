import type { Migrations } from "../../../libs/server/sql/migrate.js";

export type SignInTables = {
  /** Not a view, because a code is a secret and appears in no event. `expires_at` is in milliseconds since 1970. */
  sign_in_codes: { hash: Buffer; token_id: string; expires_at: number; for_command_line: boolean };
  /** Each account's newest invitation. It is kept after its use, so that a link which fails can say whose it was. */
  invitations: {
    account: string;
    hash: Buffer;
    invited_by: string;
    expires_at: number;
    /** The position in the accounts stream at which it was created. */
    position: number;
    used: boolean;
  };
  /** The single sign-ons that have ended in a token, by the hash of the browser's secret. */
  finished_sign_ons: { hash: Buffer; time: number };
};

export const signInMigrations: Migrations = {
  "002-sign-in": `
    create table sign_in_codes (hash bytea primary key, token_id text collate "C" not null, expires_at bigint not null);
    create index on sign_in_codes (expires_at);
  `,
  "011-sign-in": `
    alter table sign_in_codes add for_command_line boolean not null default false;
    create table invitations (
      account text collate "C" primary key,
      hash bytea not null unique,
      invited_by text not null,
      expires_at bigint not null,
      position bigint not null,
      used boolean not null
    );
    create table finished_sign_ons (hash bytea primary key, time bigint not null);
  `,
};
