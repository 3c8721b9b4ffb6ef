import { sql } from "kysely";
import { MAX_CLOCK_SKEW_MS } from "../../../../libs/domain/clock-skew.js";
import { expiryOf } from "../../model/issues/lease.js";
import type { BackgroundJob } from "../background-jobs.js";
import { claimedIssues } from "../claims/queries.js";
import { runningRuns } from "./queries.js";

/**
 * A lease that was granted or renewed under a clock that was ahead would outlast its ttl by as much. Such a lease is
 * renewed from the present, so that its holder has one more ttl in which to send a heartbeat.
 */
export const shortenLeases: BackgroundJob<{ repository_id: string }> = {
  name: "shorten leases from a wrong clock",
  pollMs: 5_000,

  async find(db, now) {
    const latest = now + MAX_CLOCK_SKEW_MS;
    const { rows } = await sql<{ repository_id: string }>`
      select repository_id from issues where lease is not null and due_at - (lease->>'ttl_ms')::bigint > ${latest}
        and lease->>'expires_at' <> ''
      union
      select repository_id from runs where outcome = 'running' and due_at - ttl_ms > ${latest}`.execute(db);
    return rows;
  },

  async perform({ view, append, now }) {
    const isTooLate = (expiry: string, ttlMs: number): boolean => Date.parse(expiry) - ttlMs > now + MAX_CLOCK_SKEW_MS;
    for (const { id: issue_id, lease } of await claimedIssues(view)) {
      if (!lease || !isTooLate(lease.expires_at, lease.ttl_ms)) continue;
      const { ttl_ms } = lease;
      await append({ $case: "lease_renewed", value: { issue_id, ttl_ms, expires_at: expiryOf(ttl_ms, now) } });
    }
    // A run that claimed its issue has just been renewed together with that claim.
    for (const { run, ttl_ms } of await view.runs.fetch(runningRuns(view))) {
      if (isTooLate(run.expires_at, ttl_ms))
        await append({ $case: "run_renewed", value: { run_id: run.id, expires_at: expiryOf(ttl_ms, now) } });
    }
  },
};
