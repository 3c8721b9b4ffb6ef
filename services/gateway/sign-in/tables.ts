import type { Migrations } from "../../../libs/server/sql/migrate.js";

export type SignInTables = {
  /** Not a view, because a code is a secret and appears in no event. `expires_at` is in milliseconds since 1970. */
  sign_in_codes: { hash: Buffer; token_id: string; expires_at: number };
};

export const signInMigrations: Migrations = {
  "002-sign-in": `
    create table sign_in_codes (hash bytea primary key, token_id text collate "C" not null, expires_at bigint not null);
    create index on sign_in_codes (expires_at);
  `,
};
