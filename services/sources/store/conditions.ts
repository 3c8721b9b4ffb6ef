import { type RawBuilder, sql } from "kysely";
import type { SourceKey } from "./tables.js";

export function ofSource({ repository_id, source }: SourceKey): RawBuilder<boolean> {
  return sql`source = ${source} and repository_id = ${repository_id}`;
}

/** Matches these items of one source. Each kind has its own list of ids, so that every lookup can use the index. */
export function ofItems(key: SourceKey, refs: readonly { kind: string; id: string }[]): RawBuilder<boolean> {
  const ids = (kind: string): string[] => refs.filter((ref) => ref.kind === kind).map(({ id }) => id);
  return sql`(
    ${ofSource(key)} and kind = 'task' and id = any(${ids("task")})
    or ${ofSource(key)} and kind = 'project' and id = any(${ids("project")})
  )`;
}
