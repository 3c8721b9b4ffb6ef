import type { ColumnType } from "kysely";
import type { Actor, RedactedPlace } from "../../../libs/contracts/index.js";
import type { Migrations } from "../../../libs/server/sql/migrate.js";
import type { json } from "../../../libs/server/sql/stored-text.js";

/** A redaction that has not finished. It holds the text, which is why it is no event. */
export interface PendingRedaction {
  readonly repository_id: string;
  readonly repository: string;
  readonly redaction_id: string;
  readonly text: string;
  readonly actor: Actor;
  /** The services that were running when it began. It waits for each of them. */
  readonly services: string[];
  readonly places: RedactedPlace[];
}

export interface RedactionTables {
  pending_redactions: { id: string; redaction: ColumnType<PendingRedaction, ReturnType<typeof json>, never> };
}

export const redactionMigrations: Migrations = {
  // The table has no column `repository_id`, so that a redaction does not remove its own text before it has finished.
  "012-redactions": `
    create table pending_redactions (id text collate "C" primary key, redaction jsonb not null);
  `,
};
