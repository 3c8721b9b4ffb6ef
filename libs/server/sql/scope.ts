import { type RawBuilder, sql } from "kysely";
import type { Call } from "../bus/call.js";

/** The rows of every repository that the caller can see. */
export function visibleTo({ context: { repository, visible } }: Call, column = "repository_id"): RawBuilder<boolean> {
  const ids = [...(visible?.ids ?? []), ...(repository ? [repository.id] : [])];
  if (!visible?.all) return sql`${sql.ref(column)} = any(${ids})`;
  return visible.deleted_ids.length === 0 ? sql`true` : sql`${sql.ref(column)} <> all(${visible.deleted_ids})`;
}

/** The rows of the repository that the call names or, if it names none, of all that the caller can see. */
export function inScope(call: Call): RawBuilder<boolean> {
  const { repository } = call.context;
  return repository ? sql`repository_id = ${repository.id}` : visibleTo(call);
}
