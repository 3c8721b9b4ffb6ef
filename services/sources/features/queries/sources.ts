import { sql } from "kysely";
import { Source } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { inScope } from "../../../../libs/server/sql/scope.js";
import { issueIdOf } from "../../model/item.js";
import { ofSource } from "../../store/conditions.js";
import { pendingWrites } from "../../store/scoped-store.js";
import { type Database, SOURCE_COLUMNS, type SourceRow } from "../../store/tables.js";
import type { SourcesContext } from "../context.js";

const MAX_FAULTS = 100;
const NO_FILES =
  "The folder has no readable task: its path must be the folder that contains tasks/, with .md files in it.";

const timeOf = (ms: number): string => (ms > 0 ? new Date(ms).toISOString() : "");

/** Lists the configured sources, and removed ones that still have items. A missing repository shows only to admins. */
export async function listSources({ store, config, findRepository }: SourcesContext, call: Call): Promise<Source[]> {
  const { db } = store;
  const rows = new Set(await db.selectFrom("sources").select(SOURCE_COLUMNS).where(inScope(call)).execute());
  const named = call.context.repository;
  const sources: Source[] = [];
  for (const [name, { kind, repository, write_back }] of Object.entries(config.sources)) {
    const stream = (await findRepository(repository))?.stream;
    if (named ? stream?.id !== named.id : !(stream ? call.canSee(stream.id) : call.context.admin)) continue;
    const row = [...rows].find(({ source, repository_id }) => source === name && repository_id === stream?.id);
    if (row) rows.delete(row);
    const error = stream ? "" : `There is no repository ${repository}: create it with "muster init ${repository}".`;
    const state = row ? await describe(db, row) : Source.fromPartial({ error });
    sources.push({ ...state, repository: stream?.full_name ?? repository, name, kind, write_back, configured: true });
  }
  for (const row of rows) sources.push(await describe(db, row));
  return sources.sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function describe(db: Database, row: SourceRow): Promise<Source> {
  const counts = await db
    .selectFrom("items")
    .select(["kind", sql<number>`count(*)`.as("count")])
    .where(ofSource(row))
    .groupBy("kind")
    .execute();
  const refused = await db
    .selectFrom("undelivered")
    .select("fault")
    .where(ofSource(row))
    .where("fault", "<>", "")
    .limit(MAX_FAULTS)
    .execute();
  const writes = await pendingWrites(db, row).select(["source", "kind", "id", "action", "error"]).execute();
  const failed = writes.filter(({ error }) => error).slice(0, MAX_FAULTS);
  return Source.fromPartial({
    name: row.source,
    kind: row.kind,
    repository: row.repository,
    tasks: counts.find(({ kind }) => kind === "task")?.count,
    projects: counts.find(({ kind }) => kind === "project")?.count,
    last_success_at: timeOf(row.succeeded_at),
    error: row.error && `${row.source} cannot be synced: ${row.error}.`,
    error_at: row.error && timeOf(row.failed_at),
    faults: [
      ...[...new Set(row.faults.map(({ fault }) => fault))].slice(0, MAX_FAULTS),
      ...refused.map(({ fault }) => fault),
      ...failed.map(
        (write) => `The ${write.action} of ${issueIdOf(write)} has not reached the source: ${write.error}.`,
      ),
    ],
    pending_writes: writes.length,
    warnings: [
      ...(row.kind === "markdown" && row.succeeded_at > 0 && counts.length === 0 ? [NO_FILES] : []),
      ...(await unmappedStatuses(db, row)),
    ],
  });
}

async function unmappedStatuses(db: Database, row: SourceRow): Promise<string[]> {
  const statuses = await db
    .selectFrom("items")
    .select(["status", sql<number>`count(*)`.as("count")])
    .where(ofSource(row))
    .where("category", "=", "unknown")
    .groupBy("status")
    .orderBy("status")
    .limit(MAX_FAULTS)
    .execute();
  return statuses.map(
    ({ status, count }) =>
      `The status ${quote(status)} is not mapped, so ${count === 1 ? "1 item is" : `${count} items are`} never ready: add it to the source's status_mapping.`,
  );
}
