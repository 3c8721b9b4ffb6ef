import { sql } from "kysely";
import { DATABASE_TIME } from "../../../../libs/server/event-store/clock.js";
import { MIN_STALL_MS } from "../../../../libs/server/event-store/stalls.js";
import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import { decideExtension } from "../../model/claims/decide.js";
import { expiryAfterStalls, type Stall } from "../../model/claims/stalls.js";
import { decideRunExtension, holdsIssue, isDue, type RunRows } from "../../model/fleet/run-lease.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import { MIN_OUTAGE_MS } from "./outages.js";

/** A sweep may find thousands of leases due, and reads the stalls once for all. */
const stallsOfCommand = new WeakMap<TrackerSession, Stall[]>();

/** Extends an issue's lease if it is overdue only because of time that the server took. Returns whether it did. */
export async function extendLeaseForStalls(session: TrackerSession, issue: IssueRow): Promise<boolean> {
  const { lease } = issue;
  if (!lease?.expires_at || Date.parse(lease.expires_at) > session.now) return false;
  const delayMs = await owedTime(session, Date.parse(lease.expires_at), lease.ttl_ms);
  if (delayMs > 0) await session.append(...decideExtension(issue, delayMs));
  return delayMs > 0;
}

/** Like `extendLeaseForStalls`, for a run. */
export async function extendRunForStalls(session: TrackerSession, rows: RunRows): Promise<boolean> {
  const { run, issue } = rows;
  if (run.outcome !== "running" || run.revocation || run.ttl_ms === 0 || !isDue(run, session.now)) return false;
  if (issue && holdsIssue(rows)) return extendLeaseForStalls(session, issue);
  const delayMs = await owedTime(session, Date.parse(run.run.expires_at), run.ttl_ms);
  if (delayMs > 0) await session.append(decideRunExtension(run, delayMs));
  return delayMs > 0;
}

/** Returns how much later an overdue lease ends, or 0 if it has ended even so. */
async function owedTime(session: TrackerSession, expiry: number, ttlMs: number): Promise<number> {
  const stalls = stallsOfCommand.get(session) ?? (await readStalls(session));
  stallsOfCommand.set(session, stalls);
  const { now, waited } = session;
  const end = expiryAfterStalls(expiry, ttlMs, { stalls, now, arrivedAt: now - Math.floor(waited.totalMs) });
  return end > now ? end - expiry : 0;
}

/** Reads the recorded stalls, and adds those that are not recorded yet: a current outage, and this wait for the lock. */
async function readStalls({ trx, view, now, waited }: TrackerSession): Promise<Stall[]> {
  // Ages are read instead of times, because this replica's clock may differ from PostgreSQL's.
  const { rows } = await sql<{ from_age: number; until_age: number }>`
    with clock as (select ${DATABASE_TIME} as now)
    select now - from_time as from_age, now - until_time as until_age from stalls, clock
    where stream_id in ('', ${view.repositoryId}) and until_time <= now
    union all
    select now - time, 0 from last_reachable, clock where now - time >= ${MIN_OUTAGE_MS} ${FOR_CACHE}`.execute(trx);
  const readAt = Math.max(now, Date.now());
  const stalls = rows.map(({ from_age, until_age }) => ({ from: readAt - from_age, until: readAt - until_age }));
  return waited.lockMs < MIN_STALL_MS ? stalls : [...stalls, { from: now - Math.round(waited.lockMs), until: now }];
}
