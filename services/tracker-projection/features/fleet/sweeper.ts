import { sql } from "kysely";
import { decideFinish, decideReviewEnd, type RunResult } from "../../model/fleet/decide-finish.js";
import { decideReservation } from "../../model/fleet/reservation.js";
import { isDue, type RunRows } from "../../model/fleet/run-lease.js";
import type { ClosedItemRow } from "../../model/rows/fleet.js";
import { CLOSED_ITEM_COLUMNS } from "../../store/tables.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import type { BackgroundJob } from "../background-jobs.js";
import { extendRunForStalls } from "../stalls/extend-leases.js";
import { findRun } from "./queries.js";
import { isHostDelayed } from "./reservations.js";

const BATCH = 500;

/**
 * Ends the runs, back-offs and reviews that are due. A closed pull request is matched to its job here, and not when
 * triage's event arrives, because that event may arrive before the run that opened the pull request has finished.
 */
export const sweepJobs: BackgroundJob<{ key: string; repository_id: string }> = {
  name: "end runs, back-offs and reviews",

  async find(db, now, busy) {
    const isFree = sql`repository_id <> all(${busy})`;
    const { rows } = await sql<{ key: string; repository_id: string }>`
      select job_key as key, repository_id from runs
      where outcome = 'running' and ${isFree}
        and (due_at <= ${now} or (select true from endings where key = runs.repository_id || '/' || (run->>'dispatch_id')))
      union
      select key, repository_id from jobs where due_at <= ${now} and ${isFree}
      union
      select key, repository_id from jobs
      where pull_key is not null and job->>'state' <> 'running' and (select true from endings where key = pull_key)
        and ${isFree}
      limit ${sql.lit(BATCH)}`.execute(db);
    return rows;
  },

  async perform(session, due) {
    await session.view.jobs.load(due.map(({ key }) => key));
    for (const { key } of due) {
      // The rows are read again for each step, since the step before may have changed them.
      for (const step of [endIfDue, endBackOff, endReview]) {
        const rows = await findRun(session.view, session.view.jobs.loaded(key)?.job.run_id ?? "");
        if (rows) await step(session, rows);
      }
    }
  },
};

/** Ends a run if its issue was taken away, its dispatch was cancelled, or its lease has expired. */
export async function endIfDue(session: TrackerSession, rows: RunRows): Promise<void> {
  const { run, outcome, revocation } = rows.run;
  if (outcome !== "running") return;
  const end = (result: RunResult): Promise<void> => session.append(...decideFinish(rows, result, session.now));
  if (revocation) return end({ outcome: "revoked", summary: revocation });
  if (await findClosedItem(session, run.dispatch_id))
    return end({ outcome: "revoked", summary: "Its dispatch was cancelled." });
  if (isDue(rows.run, session.now) && !(await extendRunForStalls(session, rows)))
    return end({ outcome: "expired", summary: "Its worker sent no heartbeat in time." });
}

async function endBackOff(session: TrackerSession, rows: RunRows): Promise<void> {
  const { job, due_at } = rows.job;
  if (due_at === null || due_at > session.now) return;
  if (job.reserved_for && (await isHostDelayed(session, job.reserved_for)))
    return session.append(...decideReservation(rows, session.now));
  await session.append({ $case: "back_off_ended", value: { job_id: job.id, issue_id: job.issue_id } });
}

/** An active run is left to finish first, so that its real outcome is recorded. */
async function endReview(session: TrackerSession, rows: RunRows): Promise<void> {
  const { state, pull_request } = rows.job.job;
  const closed = state !== "running" && (await findClosedItem(session, pull_request?.thread_id));
  if (closed) await session.append(...decideReviewEnd(rows, closed));
}

async function findClosedItem(
  { trx, view }: TrackerSession,
  id: string | undefined,
): Promise<ClosedItemRow | undefined> {
  return id
    ? trx.selectFrom("endings").select(CLOSED_ITEM_COLUMNS).where("key", "=", view.key(id)).executeTakeFirst()
    : undefined;
}
