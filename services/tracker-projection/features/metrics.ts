import { sql } from "kysely";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { gauge } from "../../../libs/server/telemetry/metrics.js";
import type { TrackerStore } from "../store/tracker-view.js";

const readyIssues = gauge("muster_ready_issues", "Issues that are ready, in all repositories.", []);
const activeLeases = gauge("muster_active_leases", "Issues that are claimed, in all repositories.", []);
const overdueLeases = gauge("muster_overdue_leases", "Leases that ran out over 10 s ago and are not yet ended.", []);

const OVERDUE_MS = 10_000;

/** Registers the gauges. Their values come from the database, so all replicas report the same. */
export function registerMetrics({ onStop }: ServiceContext, { db }: TrackerStore): void {
  const count = async (query: ReturnType<typeof sql>): Promise<number> => {
    const { rows } = await sql<{ total: number }>`select coalesce((${query}), 0)::bigint as total`.execute(db);
    return rows[0]?.total ?? 0;
  };
  const leases = sql`select count(*) from issues where lease is not null`;
  onStop(readyIssues.watch({}, () => count(sql`select sum(ready) from repositories`)));
  onStop(activeLeases.watch({}, () => count(leases)));
  onStop(overdueLeases.watch({}, () => count(sql`${leases} and due_at < ${Date.now() - OVERDUE_MS}`)));
}
